"""OpenAI's Chat Completions, which most providers and all local servers speak."""

import re
import secrets
from collections.abc import Sequence

from agent.models.faults import error_of
from agent.models.messages import Completion, Json, Message
from agent.models.payload import Payload, accepted, as_base64, as_data_url, effort_for, with_extra_body
from agent.models.protocols.gemini import NO_SIGNATURE
from agent.models.route import Route
from agent.models.tool_calls import rejected_calls
from agent.models.transport import ProviderResponse, expecting, send
from agent.runtime.prompts import render
from agent.task import Usage

_REASONING_FIELDS = ("reasoning_content", "reasoning", "reasoning_details", "extra_content")
"""Where providers put a reply's reasoning, or its signature. Each takes back the fields that it wrote."""
_CALL_FIELDS = ("id", "function", "extra_content")
_MISTRAL_MODELS = re.compile(r"stral\b|tral-", re.IGNORECASE)


def write(route: Route, payload: Payload) -> Json:
    """Return a request's body, without what this model is known to refuse."""
    messages = _messages(route, payload)
    if payload.is_step and _caches_only_what_is_marked(route):  # a mark has a price
        _mark_for_cache(messages)
    options = {
        _max_tokens_name(route): payload.max_tokens,
        "temperature": payload.temperature,
        "stop": payload.stop,
        **_thinking(route, payload),
    }
    if route.provider.cache_key:
        options["prompt_cache_key"] = payload.cache_key
    body = {"model": route.model, "messages": messages, **accepted(options, route)}

    # `tool_choice` is left at its default, since some models refuse to be forced while they think.
    if payload.tools:
        body["tools"] = list(payload.tools)
    if payload.reply_schema:
        body["response_format"] = response_format(payload.reply_schema)
    return body


def response_format(schema: Json) -> Json:
    """Return the field that holds a reply to a JSON schema."""
    return {"type": "json_schema", "json_schema": {"name": "step", "schema": schema, "strict": True}}


def post(route: Route, body: Json, timeout: float) -> ProviderResponse:
    return send(
        f"{route.url}/chat/completions",
        route.settings.api_key,
        timeout,
        more_headers=route.provider.headers_for(route.settings),
        body=with_extra_body(body, route),
    )


def read(response: ProviderResponse) -> Completion:
    """Return the completion in a response, or raise a Fault."""
    error = error_of(response.body)
    # Groq refuses a call that does not fit a declared tool, but says what the call was.
    if error.get("code") == "tool_use_failed" and error.get("failed_generation"):
        text = str(error["failed_generation"])
        calls = rejected_calls(text)
        return Completion("" if calls else text, calls, headers=response.headers)
    if response.is_error or error.get("object") == "error":
        raise response.as_fault()
    with expecting("the OpenAI format"):
        return _completion(response)


# Writing.


def _messages(route: Route, payload: Payload) -> list[Json]:
    written: list[Json] = []
    pictures: list[bytes] = []  # a tool's result takes only text, so they follow the last one
    for message in payload.messages:
        if message.role == "tool":
            written.append({**message.as_chat(), "content": message.text})
            pictures += message.images
            continue
        if pictures:
            _add_user_message(written, render("action.pictures"), pictures, route)
            pictures = []
        if message.role == "user":
            _add_user_message(written, message.text, message.images, route, payload.audio)
        elif message.role == "assistant":
            written.append(_assistant_message(message, route))
        else:
            written.append(message.as_chat())
    if pictures:
        _add_user_message(written, render("action.pictures"), pictures, route)
    return written


def _add_user_message(
    written: list[Json],
    text: str,
    images: Sequence[bytes],
    route: Route,
    audio: tuple[str, bytes] | None = None,
) -> None:
    """Add a user's message. Text alone is a plain string, as some servers take no list."""
    follows_a_result = bool(written) and written[-1]["role"] == "tool"
    if follows_a_result and (route.provider.id == "mistral" or _MISTRAL_MODELS.search(route.model)):
        written.append({"role": "assistant", "content": "OK"})  # Mistral refuses a user right after a tool

    media: list[Json] = [{"type": "image_url", "image_url": {"url": as_data_url(image)}} for image in images]
    if audio:
        file_name, sound = audio
        _, _, extension = file_name.rpartition(".")
        media.append({"type": "input_audio", "input_audio": {"data": as_base64(sound), "format": extension}})
    if media:
        written.append({"role": "user", "content": [{"type": "text", "text": text}, *media]})
    else:
        written.append({"role": "user", "content": text})


def _assistant_message(message: Message, route: Route) -> Json:
    """Return a reply as it came, or else with what the provider demands in place of its reasoning."""
    if message.original:
        return dict(message.original.content)
    written = message.as_chat()
    if message.calls and not message.text:
        written["content"] = None
    if message.calls and route.model.startswith("gemini"):
        written["tool_calls"][0]["extra_content"] = {"google": {"thought_signature": NO_SIGNATURE}}
    if message.calls and route.provider.id == "deepseek":
        written["reasoning_content"] = ""
    return written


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


def _thinking(route: Route, payload: Payload) -> Json:
    """Return the fields that turn this model's thinking on or off."""
    match route.provider.thinking:
        case "chat_template":
            return {"chat_template_kwargs": {"enable_thinking": payload.think}}
        case "reasoning":
            least_effort = route.facts.least_effort or "none"
            return {"reasoning": {"effort": payload.effort if payload.think else least_effort}}
        case "thinking":
            return {"thinking": {"type": "enabled" if payload.think else "disabled"}}
    return {"reasoning_effort": effort_for(route, payload)}


def _caches_only_what_is_marked(route: Route) -> bool:
    pattern = route.provider.cache_marks
    return bool(pattern and re.search(pattern, route.model))


def _mark_for_cache(messages: list[Json]) -> None:
    """Mark the system prompt, which all questions share, and the end, where the next step goes on."""
    for message in (messages[0], messages[-1]):
        if isinstance(message["content"], str):
            message["content"] = [{"type": "text", "text": message["content"]}]
        last_part = message["content"][-1]
        last_part["cache_control"] = {"type": "ephemeral"}


# Reading.


def _completion(response: ProviderResponse) -> Completion:
    choices = response.body.get("choices") or [{}]
    message = choices[0].get("message") or {}
    finish_reason = str(choices[0].get("finish_reason") or "")
    if choices[0].get("error"):  # OpenRouter, when the model's host failed in the middle of the reply
        finish_reason = "error"

    content = message.get("content") or ""
    text = content
    reasoning = message.get("reasoning_content") or message.get("reasoning") or ""
    if isinstance(content, list):  # Mistral's has its thinking as a part
        text = _text_of(content)
        reasoning = "".join(_text_of(part["thinking"]) for part in content if part.get("type") == "thinking")

    calls = [_call_to_send_back(call) for call in message.get("tool_calls") or () if isinstance(call, dict)]
    original: Json = {"role": "assistant"}
    if "content" in message:
        original["content"] = message["content"]
    if calls:
        original["tool_calls"] = calls
    extras = {name: message[name] for name in _REASONING_FIELDS if message.get(name) is not None}

    counts = response.body.get("usage") or {}
    return Completion(
        text=str(text),
        tool_calls=calls,
        reasoning=str(reasoning),
        original=original | extras if calls or extras or reasoning else None,
        cut_off=finish_reason in ("length", "model_length"),
        finish_reason=finish_reason,
        usage=_usage(counts),
        cache_write_tokens=_detail(counts, "cache_write_tokens"),
        headers=response.headers,
    )


def _text_of(parts: list[Json] | str) -> str:
    if isinstance(parts, str):
        return parts
    return "".join(part.get("text", "") for part in parts if part.get("type") == "text")


def _call_to_send_back(call: Json) -> Json:
    """Return a call without the fields that only a reply may have, and with an id, which Gemini omits."""
    kept = {name: call[name] for name in _CALL_FIELDS if call.get(name)}
    return {"id": f"call{secrets.token_hex(8)}", "type": "function", **kept}


def _usage(counts: Json) -> Usage:
    input_tokens = int(counts.get("prompt_tokens") or 0)
    output_tokens = int(counts.get("completion_tokens") or 0)
    total_tokens = int(counts.get("total_tokens") or 0)
    # Gemini counts thinking in the total only.
    uncounted = max(total_tokens - input_tokens - output_tokens, 0)
    return Usage(
        input_tokens=input_tokens,
        output_tokens=output_tokens + uncounted,
        cached_tokens=_detail(counts, "cached_tokens") or int(counts.get("prompt_cache_hit_tokens") or 0),
        reasoning_tokens=_detail(counts, "reasoning_tokens") or uncounted,
    )


def _detail(counts: Json, name: str) -> int:
    """Return one of the counts that break down the prompt's or the completion's tokens, or 0."""
    prompt_details = counts.get("prompt_tokens_details") or {}
    completion_details = counts.get("completion_tokens_details") or {}
    details = prompt_details | completion_details
    return int(details.get(name) or 0)
