"""Writes the body of a chat request, in OpenAI's form, with each provider's own switches."""

import base64
import hashlib
import itertools
import re

from agent.models.messages import Json, Message, Request
from agent.models.route import Route
from settings import Settings

STOP = "\nObservation:"
"""Ends a step's reply before the model invents its code's output."""
REASONING_MODELS = re.compile(r"gpt-[5-9]|gpt-oss|gemini|^o[34]\b")
"""They refuse `stop` or `temperature`, or stop in the middle of their thinking."""
_USUAL_TEMPERATURE = 0.2
_CACHE_KEY_CHARS = 32


def payload(
    route: Route, request: Request, messages: list[Message], max_tokens: int, settings: Settings
) -> Json:
    """Return the request's body, without what this model is known to refuse."""
    chat_messages = _chat_messages(route, messages, request.audio)
    # Only steps are sent again, and a mark has a price.
    if request.wants_code and _caches_only_what_is_marked(route):
        _mark_for_cache(chat_messages)
    body: Json = {"model": route.model, "messages": chat_messages}

    options = {_max_tokens_name(route): max_tokens, **_sampling(route, request, settings)}
    think = request.think and not route.thinks_least
    options |= _thinking(route, think, settings.reasoning_effort)
    if route.provider.cache_key:
        options["prompt_cache_key"] = _cache_key(messages)
    for name, value in options.items():
        if name not in route.refuses:
            body[name] = value

    # `tool_choice` is left at its default, since some models refuse to be forced while they think.
    if request.tools:
        body["tools"] = list(request.tools)
    return body


def with_extra_body(body: Json, route: Route) -> Json:
    """Add LLM_EXTRA_BODY. Its fields replace ours, and one that is null takes ours out."""
    merged = body | route.extra_body
    return {name: value for name, value in merged.items() if value is not None}


def _max_tokens_name(route: Route) -> str:
    """Return what this model calls the limit on a reply. OpenAI renamed it, and most others did not."""
    names = ["max_tokens", "max_completion_tokens"]
    is_openai_itself = route.provider.id == "openai" and not route.settings.base_url
    if is_openai_itself or route.provider.id == "azure":
        names.reverse()
    usual_name, other_name = names
    if usual_name in route.refuses:
        return other_name
    return usual_name


def _sampling(route: Route, request: Request, settings: Settings) -> Json:
    """Return `temperature` and `stop`, where they are wanted."""
    options: Json = {}
    is_reasoning_model = REASONING_MODELS.search(route.model)
    if settings.temperature is not None:
        options["temperature"] = settings.temperature
    elif route.provider.takes_temperature and not is_reasoning_model and not request.varied:
        options["temperature"] = _USUAL_TEMPERATURE
    if request.wants_code and not is_reasoning_model:
        options["stop"] = [STOP]
    return options


def _thinking(route: Route, think: bool, effort: str) -> Json:
    """Return the fields that turn this model's thinking on or off."""
    match route.provider.thinking:
        case "chat_template":
            return {"chat_template_kwargs": {"enable_thinking": think}}
        case "reasoning":
            return {"reasoning": {"effort": effort if think else route.facts.least_effort or "none"}}
        case "thinking":
            return {"thinking": {"type": "enabled" if think else "disabled"}}

    if not route.facts.least_effort:
        return {}
    if not think:
        effort = route.facts.least_effort
    elif route.facts.only_effort:
        effort = route.facts.only_effort
    if route.uses_anthropic_api:
        return {"output_config": {"effort": effort}}
    return {"reasoning_effort": effort}


def _chat_messages(route: Route, messages: list[Message], audio: tuple[str, bytes] | None) -> list[Json]:
    """Return the messages in OpenAI's form. Neighbours of one role are joined, as some servers insist."""

    def role_of(message: Message) -> str:
        if message.role == "system" and "system" in route.refuses:
            return "user"
        return message.role

    if not route.sees:
        messages = [message.without_images() for message in messages]
    chat_messages = []
    for role, neighbours in itertools.groupby(messages, role_of):
        content = _content(list(neighbours), audio if role == "user" else None)
        chat_messages.append({"role": role, "content": content})
    return chat_messages


def _content(messages: list[Message], audio: tuple[str, bytes] | None) -> str | list[Json]:
    """Join messages into one `content`. Text alone is a plain string, as some servers take no list."""
    text = "\n\n".join(message.text for message in messages)
    text = text.encode(errors="replace").decode()  # a lone surrogate cannot be sent as UTF-8
    media_parts = []
    for message in messages:
        for image in message.images:
            media_parts.append(_image_part(image))
    if audio:
        media_parts.append(_audio_part(*audio))
    if not media_parts:
        return text
    return [{"type": "text", "text": text}, *media_parts]


def _image_part(image: bytes) -> Json:
    image_format = "png" if image.startswith(b"\x89PNG") else "jpeg"
    data = base64.b64encode(image).decode()
    return {
        "type": "image_url",
        "image_url": {"url": f"data:image/{image_format};base64,{data}"},
    }


def _audio_part(file_name: str, sound: bytes) -> Json:
    _, _, extension = file_name.rpartition(".")
    return {
        "type": "input_audio",
        "input_audio": {"data": base64.b64encode(sound).decode(), "format": extension},
    }


def _cache_key(messages: list[Message]) -> str:
    """Return a hash of the system prompt and the task, with which each step's request starts."""
    start = ascii(messages[:2]).encode()
    return hashlib.sha256(start).hexdigest()[:_CACHE_KEY_CHARS]


def _caches_only_what_is_marked(route: Route) -> bool:
    if route.uses_anthropic_api:
        return True
    pattern = route.provider.cache_marks
    return bool(pattern and re.search(pattern, route.model))


def _mark_for_cache(chat_messages: list[Json]) -> None:
    """Mark the system prompt, which all questions share, and the end, where the next step goes on."""
    for message in (chat_messages[0], chat_messages[-1]):
        if isinstance(message["content"], str):
            message["content"] = [{"type": "text", "text": message["content"]}]
        last_part = message["content"][-1]
        last_part["cache_control"] = {"type": "ephemeral"}
