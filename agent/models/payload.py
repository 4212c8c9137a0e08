"""What one request says and asks for, before a protocol writes it down. See protocols/."""

import base64
import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from agent.models import actions
from agent.models.messages import Json, Message, Request, schema_tokens, size
from agent.models.route import Route
from agent.task import ActionFormat
from settings import ProtocolId, Settings

STOP = "\nObservation:"
"""Ends a step's reply before the model invents its code's output."""
REASONING_MODELS = re.compile(r"gpt-[5-9]|gpt-oss|gemini|^o[34]\b")
"""They refuse `stop` or `temperature`, or stop in the middle of their thinking."""
_USUAL_TEMPERATURE = 0.2
_CACHE_KEY_CHARS = 32


@dataclass(frozen=True)
class Payload:
    """One request to one model. A field that is None or empty is not sent."""

    protocol: ProtocolId
    messages: list[Message]
    max_tokens: int = 0
    tools: Sequence[Json] = ()
    """The functions that the model may call, as OpenAI's schemas."""
    reply_schema: Json | None = None
    """A JSON schema that the reply must follow."""
    temperature: float | None = None
    stop: list[str] | None = None
    think: bool = False
    effort: str = "medium"
    """How hard to think, if `think`."""
    audio: tuple[str, bytes] | None = None
    is_step: bool = False
    """The next request will start like this one, so it is worth caching."""

    @property
    def size(self) -> int:
        """Our own count of the prompt's tokens, before it is scaled to the provider's way of counting."""
        return size(self.messages) + schema_tokens(self.tools)

    @property
    def cache_key(self) -> str:
        """A hash of the system prompt and the task, with which each step's request starts."""
        start = ascii(self.messages[:2]).encode()
        return hashlib.sha256(start).hexdigest()[:_CACHE_KEY_CHARS]


def make_payload(
    route: Route,
    request: Request,
    messages: list[Message],
    action_format: ActionFormat | None,
    settings: Settings,
) -> Payload:
    """Return a request as this model takes it. `action_format` is None unless code is asked for."""
    is_reasoning_model = bool(REASONING_MODELS.search(route.model))
    temperature = settings.temperature
    if (
        temperature is None
        and route.provider.takes_temperature
        and not (is_reasoning_model or request.varied)
    ):
        temperature = _USUAL_TEMPERATURE

    payload = Payload(
        protocol=route.protocol,
        messages=_joined([_as_the_model_takes_it(message, route) for message in messages]),
        tools=request.tools,
        temperature=temperature,
        think=request.think and not route.thinks_least,
        effort=settings.reasoning_effort,
        audio=request.audio,
        is_step=request.wants_code,
    )
    if action_format == "tool":
        return replace(payload, tools=[actions.python_tool()])
    if action_format == "json":
        return replace(payload, reply_schema=actions.STEP_SCHEMA)
    if action_format == "text" and not is_reasoning_model:
        return replace(payload, stop=[STOP])
    return payload


def effort_for(route: Route, payload: Payload) -> str | None:
    """Return the reasoning effort to ask this model for, or None if it has no such switch."""
    if not route.facts.least_effort:
        return None
    if not payload.think:
        return route.facts.least_effort
    return route.facts.only_effort or payload.effort


def accepted(options: Json, route: Route) -> Json:
    """Return the options that have a value, and that this model is not known to refuse."""
    return {name: value for name, value in options.items() if value is not None and name not in route.refuses}


def with_extra_body(body: Json, route: Route) -> Json:
    """Add LLM_EXTRA_BODY. Its fields replace ours, and one that is null takes ours out."""
    merged = body | route.extra_body
    return {name: value for name, value in merged.items() if value is not None}


def image_type(image: bytes) -> str:
    """Return the media type of a PNG or JPEG file's content."""
    if image.startswith(b"\x89PNG"):
        return "image/png"
    return "image/jpeg"


def as_base64(content: bytes) -> str:
    return base64.b64encode(content).decode()


def as_data_url(image: bytes) -> str:
    return f"data:{image_type(image)};base64,{as_base64(image)}"


def _as_the_model_takes_it(message: Message, route: Route) -> Message:
    if not route.sees:
        message = message.without_images()
    if message.role == "system" and "system" in route.refuses:
        message = replace(message, role="user")
    text = message.text.encode(errors="replace").decode()  # a lone surrogate cannot be sent as UTF-8
    return replace(message, text=text)


def _joined(messages: list[Message]) -> list[Message]:
    """Make one message of plain neighbours that have the same role, as some servers insist."""
    joined: list[Message] = []
    for message in messages:
        if joined and joined[-1].role == message.role and joined[-1].is_plain and message.is_plain:
            earlier = joined.pop()
            text = f"{earlier.text}\n\n{message.text}"
            message = Message(message.role, text, [*earlier.images, *message.images])
        joined.append(message)
    return joined
