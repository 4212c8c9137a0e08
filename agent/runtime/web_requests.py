"""Makes and records the HTTP requests of the model's code. sandbox/web.py is the other end."""

import base64
import contextlib
import hashlib
import re
from collections.abc import Iterator
from typing import Any

from agent.runtime.attempt import Attempt, Outcome
from agent.runtime.clean_files import without_keys
from agent.runtime.events import ToolEvent
from agent.runtime.prompts import render
from agent.runtime.recorded_calls import Call, Redo
from agent.sandbox import REQUEST
from common import MEGABYTE
from tools import ToolContext, ToolError

MAX_RECORDED_MB = 256  # for one agent's replies together
_READABLE_BODY_BYTES = 2000
_FORM_BOUNDARY = re.compile(r"boundary=([\w-]+)")


class WebRequests:
    """One agent's requests. Each is a `tool` event, whose body is kept as a file beside the trace."""

    def __init__(self, attempt: Attempt, context: ToolContext) -> None:
        self._attempt = attempt
        self._context = context
        self._bytes_left = MAX_RECORDED_MB * MEGABYTE

    def send(self, method: str, url: str, headers: Any, body: bytes, timeout: float | None) -> dict[str, Any]:
        """Return the reply's `status`, `reason`, `headers` and `file`, or raise a ToolError for the code."""
        from tools.web import site_state

        kwargs = {}
        if body:
            kwargs["body"] = _body_for_trace(headers, body)
        redact = self._attempt.settings.redact
        outcome = self._attempt.recorded(
            Call(REQUEST, redact([method, url]), redact(kwargs)),
            do=lambda: self._send_now(method, url, headers, body, timeout),
            restore=lambda earlier: self._restore(earlier, url),
            redo=Redo.IF_NOT_KEPT if method in site_state.SAFE_METHODS else Redo.NEVER,
        )
        return {**outcome.result, "file": outcome.value}

    def _send_now(self, method: str, url: str, headers: Any, body: bytes, timeout: float | None) -> Outcome:
        """Send the request. The outcome's value is the workspace file that holds the reply's body."""
        from tools.web import forward

        if not self._attempt.settings.sandbox_web:
            raise ToolError(render("web_off"))
        with _as_tool_error():
            reply, file_name, content = self._attempt.limits.call(
                lambda: forward.send(self._context, method, url, headers, body, timeout)
            )
        return Outcome(file_name, reply, self._body_to_keep(content))

    def _restore(self, earlier: ToolEvent, url: str) -> str:
        """Bring back a recorded reply's cookies and body, and return the file that holds the body."""
        from tools.web import download, forward

        if not earlier["made"]:
            raise ToolError(render("interrupted.reply_not_kept"))
        with _as_tool_error():
            content = base64.b64decode(earlier["made"]["body"])
            self._bytes_left -= len(content)
            forward.remember_cookies(self._context, url, earlier["result"]["headers"])
            return download.save(self._context, "reply.http", [content]).name

    def _body_to_keep(self, content: bytes | None) -> dict[str, str]:
        """Return a reply's body for the trace, without our keys. It is left out if there is no space."""
        if content is None or len(content) > self._bytes_left:
            return {}
        content = without_keys(content, self._attempt.settings.redactor())
        if content is None:
            return {}
        self._bytes_left -= len(content)
        return {"body": base64.b64encode(content).decode()}


@contextlib.contextmanager
def _as_tool_error() -> Iterator[None]:
    """Turn any error into one that the model's code gets."""
    try:
        yield
    except ToolError:
        raise
    except Exception as error:
        raise ToolError(f"{type(error).__name__}: {error}") from None


def _body_for_trace(headers: Any, body: bytes) -> str:
    """Return a request's body as text, or a long one's hash. A form's random boundary is left out."""
    for boundary in _FORM_BOUNDARY.findall(str(headers)):
        body = body.replace(boundary.encode(), b"")
    if len(body) <= _READABLE_BODY_BYTES:
        return body.decode(errors="backslashreplace")
    return f"{len(body)} bytes, SHA-256 {hashlib.sha256(body).hexdigest()}"
