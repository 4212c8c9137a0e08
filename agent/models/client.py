"""The OpenAI protocol over HTTP. One call is one request: retries belong to the router."""

import base64
import itertools
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import requests
from pydantic import SecretStr

from agent.models.faults import Fault, classify, error_of
from agent.models.messages import Message, Request
from agent.models.repair import as_tool_call
from agent.models.route import Route
from common import bearer

Json = dict[str, Any]


@dataclass
class Completion:
    """A reply as it arrived. Token counts are None if the provider left them out."""

    text: str = ""
    tool_calls: list[Any] = field(default_factory=list)
    cut_off: bool = False
    input_tokens: int | None = None
    output_tokens: int | None = None
    headers: Mapping[str, str] = field(default_factory=dict)


def list_models(url: str, key: SecretStr | None, timeout: float) -> dict[str, Json]:
    response, body = _send("GET", f"{url}/models", key, timeout)
    if not response.ok or not isinstance(body, dict) or not isinstance(body.get("data"), list):
        raise classify(response.status_code, response.headers, body)
    rows = [row for row in body["data"] if isinstance(row, dict) and "id" in row]
    return {str(row["id"]).removeprefix("models/"): row for row in rows}


def check_key(url: str, key: SecretStr | None) -> None:
    response, body = _send("GET", url, key, timeout=10)
    if response.status_code in (401, 403):
        raise classify(response.status_code, response.headers, body)


def payload(route: Route, request: Request, messages: list[Message], max_tokens: int, effort: str) -> Json:
    """The request's body, without what this model is known to refuse."""
    modern = route.provider.id == "openai" and not route.settings.base_url
    names = ("max_completion_tokens", "max_tokens")[:: 1 if modern else -1]
    optional: Json = {next((name for name in names if name not in route.refuses), names[0]): max_tokens}
    if not request.varied:
        optional["temperature"] = 0.2
    if request.wants_code:
        optional["stop"] = ["\nObservation:"]
    think = request.think and not route.thinks_least
    if route.provider.thinking == "chat_template":
        optional["chat_template_kwargs"] = {"enable_thinking": think}
    elif route.provider.thinking == "reasoning":
        optional["reasoning"] = {"effort": effort if think else "none"}
    elif route.facts.least_effort:
        optional["reasoning_effort"] = effort if think else route.facts.least_effort
    allowed = {name: value for name, value in optional.items() if name not in route.refuses}
    return {"model": route.model, "messages": _wire(route, messages, request.audio), **allowed}


def chat(route: Route, body: Json, timeout: float) -> Completion:
    response, reply = _send(
        "POST", f"{route.url}/chat/completions", route.settings.api_key, timeout, json=body
    )
    if not response.ok and (written := error_of(reply).get("failed_generation")):
        return Completion(str(written), as_tool_call(str(written)), headers=response.headers)
    if not response.ok or not isinstance(reply, dict) or reply.get("error"):
        route.pacer.read(response.headers)
        raise classify(response.status_code, response.headers, reply)
    try:
        choice, usage = (reply.get("choices") or [{}])[0], reply.get("usage") or {}
        message = choice.get("message") or {}
        content = message.get("content") or ""
        if isinstance(content, list):
            content = "".join(part.get("text", "") for part in content if part.get("type") == "text")
        sent, received, total = (
            int(usage.get(f"{part}_tokens") or 0) for part in ("prompt", "completion", "total")
        )
        received = max(received, total - sent)  # Gemini counts thinking in the total only
        calls, cut_off = list(message.get("tool_calls") or ()), choice.get("finish_reason") == "length"
    except (AttributeError, TypeError, ValueError, KeyError):
        raise Fault("outage", "the reply is not in the OpenAI format") from None
    return Completion(str(content), calls, cut_off, sent or None, received or None, response.headers)


def transcribe(route: Route, audio: tuple[str, bytes], timeout: float) -> Completion:
    url, form = f"{route.url}/audio/transcriptions", {"model": route.model}
    response, reply = _send("POST", url, route.settings.api_key, timeout, data=form, files={"file": audio})
    if not response.ok or not isinstance(reply, dict) or "text" not in reply:
        raise classify(response.status_code, response.headers, reply)
    return Completion(str(reply["text"]).strip() or "(no speech)")


def _send(
    method: str, url: str, key: SecretStr | None, timeout: float, **body: Any
) -> tuple[requests.Response, Any]:
    try:
        limits = (min(timeout, 10), timeout)
        response = requests.request(method, url, auth=bearer(key), timeout=limits, **body)
    except requests.ReadTimeout:
        raise Fault("timeout", f"no reply within {timeout:g} s (MODEL_TIMEOUT_SECONDS)", wait=0) from None
    except requests.RequestException as error:
        raise Fault("outage", f"{url} cannot be reached ({type(error).__name__})") from None
    try:
        return response, response.json()
    except ValueError:
        return response, response.text[:400]


def _wire(route: Route, messages: list[Message], audio: tuple[str, bytes] | None) -> list[Json]:
    """Roles alternate and content is a plain string where possible, since some servers insist on both."""

    def role(message: Message) -> str:
        return "user" if message.role == "system" and "system" in route.refuses else message.role

    wire: list[Json] = []
    for name, run in itertools.groupby(messages, role):
        group = [message if route.sees else message.without_images() for message in run]
        text = "\n\n".join(message.text for message in group).encode(errors="replace").decode()
        images = [image for message in group for image in message.images]
        parts = [{"type": "text", "text": text}, *map(_image_part, images)]
        if audio and name == "user":
            sound = {"data": base64.b64encode(audio[1]).decode(), "format": audio[0].rsplit(".")[-1]}
            parts.append({"type": "input_audio", "input_audio": sound})
        wire.append({"role": name, "content": parts if len(parts) > 1 else text})
    return wire


def _image_part(image: bytes) -> Json:
    kind = "png" if image.startswith(b"\x89PNG") else "jpeg"
    return {
        "type": "image_url",
        "image_url": {"url": f"data:image/{kind};base64,{base64.b64encode(image).decode()}"},
    }
