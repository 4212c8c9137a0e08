"""Makes, traces and replays the HTTP requests of the model's code. sandbox/web.py is the other end."""

import base64
import hashlib
import re
import time
from typing import Any

from agent.runtime.attempt import Attempt
from agent.runtime.clean_files import without_keys
from agent.runtime.events import ToolEvent
from agent.runtime.prompts import render
from agent.runtime.recorded_calls import Call
from agent.sandbox.web import REQUEST
from tools import ToolContext, ToolError

MAX_RECORDED_MB = 256  # for one agent's replies together
_READABLE_BODY_BYTES = 2000

Exchange = tuple[dict[str, Any], str, bytes | None]
"""A reply's status and headers, the workspace file that holds its body, and the body if it is small."""


class WebRequests:
    """One agent's requests. Each is a `tool` event, whose body is kept as a file beside the trace."""

    def __init__(self, attempt: Attempt, context: ToolContext) -> None:
        self._attempt, self._context = attempt, context
        self._bytes_left = MAX_RECORDED_MB * 2**20

    def send(self, method: str, url: str, headers: Any, body: bytes, timeout: float | None) -> dict[str, Any]:
        """Return the reply's `status`, `reason`, `headers` and `file`, or raise a ToolError for the code."""
        from tools.web import site_state

        settings = self._attempt.settings
        start = time.monotonic()
        kwargs = {"body": _body_key(headers, body)} if body else {}
        call = Call(REQUEST, settings.redact([method, url]), settings.redact(kwargs))
        event = call.event()
        try:
            has_effect = method not in site_state.SAFE_METHODS
            earlier = self._attempt.recording.outcome(call, self._attempt.trace, has_effect)
            exchange = None
            if earlier:
                event["args"] = earlier["args"]
                event["kwargs"] = earlier["kwargs"]
                exchange = self._play_back(earlier, url, has_effect)
            reply, file, content = exchange or self._send_now(method, url, headers, body, timeout)
            event["result"] = reply
            event["made"] = self._to_record(content)
        except Exception as error:
            said = str(error) if isinstance(error, ToolError) else f"{type(error).__name__}: {error}"
            event["error"] = settings.redact(said)
        event["seconds"] = round(time.monotonic() - start, 3)
        self._attempt.trace.add(event)
        if event["error"] is not None:
            raise ToolError(event["error"])
        return reply | {"file": file}

    def _play_back(self, event: ToolEvent, url: str, has_effect: bool) -> Exchange | None:
        """Return the reply that an earlier attempt got, or None if it has none and can be asked for again."""
        from tools.web import download, forward

        if event.get("made"):
            content = base64.b64decode(event["made"]["body"])
            forward.remember_cookies(self._context, url, event["result"]["headers"])
            return event["result"], download.save(self._context, "reply.http", [content]).name, content
        if has_effect or self._attempt.recording.is_sealed(self._attempt.trace.agent):
            raise ToolError(event["error"] or render("interrupted.reply_not_kept"))
        return None

    def _send_now(self, method: str, url: str, headers: Any, body: bytes, timeout: float | None) -> Exchange:
        from tools.web import forward

        if not self._attempt.settings.sandbox_web:
            raise ToolError(render("web_off"))
        return self._attempt.limits.call(
            lambda: forward.send(self._context, method, url, headers, body, timeout)
        )

    def _to_record(self, content: bytes | None) -> dict[str, str]:
        """Return a reply's body for the trace, without our keys. It is left out if there is no space."""
        if content is None or len(content) > self._bytes_left:
            return {}
        content = without_keys(content, self._attempt.settings.redactor())
        if content is None:
            return {}
        self._bytes_left -= len(content)
        return {"body": base64.b64encode(content).decode()}


def _body_key(headers: Any, body: bytes) -> str:
    """Return a request's body for the trace: as text, or its hash. A form's random boundary is left out."""
    for boundary in re.findall(r"boundary=([\w-]+)", str(headers)):
        body = body.replace(boundary.encode(), b"")
    if len(body) <= _READABLE_BODY_BYTES:
        return body.decode(errors="backslashreplace")
    return f"{len(body)} bytes, SHA-256 {hashlib.sha256(body).hexdigest()}"
