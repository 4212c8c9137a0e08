"""Anthropic's Messages API. Its OpenAI-compatible one has no prompt caching, and returns no thinking."""

import json

from agent.models.messages import Completion, Json, Message
from agent.models.payload import Payload, accepted, as_base64, effort_for, image_type, with_extra_body
from agent.models.route import Route
from agent.models.transport import ProviderResponse, expecting, send
from agent.task import Usage

_VERSION = {"anthropic-version": "2023-06-01"}

# Newer models refuse a thinking block once anything before it has changed, as it does when outputs are
# shortened. With these two, they drop such a block instead.
_DROP_STALE_THINKING = {"type": "adaptive", "block_binding": {"prefix_mismatch_behavior": "drop_block"}}
_DROP_STALE_THINKING_HEADER = {"anthropic-beta": "thinking-binding-controls-2026-08-01"}


def write(route: Route, payload: Payload) -> Json:
    """Return a request's body, without what this model is known to refuse."""
    system = [_text(message.text) for message in payload.messages if message.role == "system"]
    messages = _messages([message for message in payload.messages if message.role != "system"])
    if payload.is_step:  # mark what all questions share, and the end, where the next step goes on
        for block in [*system[-1:], messages[-1]["content"][-1]]:
            block["cache_control"] = {"type": "ephemeral"}

    options: Json = {"temperature": payload.temperature, "stop_sequences": payload.stop}
    effort = effort_for(route, payload)
    if effort:
        options["output_config"] = {"effort": effort}
    if "stale_thinking" in route.refuses:
        options["thinking"] = _DROP_STALE_THINKING
    body: Json = {"model": route.model, "messages": messages, "max_tokens": payload.max_tokens}
    body |= accepted(options, route)

    if system:
        body["system"] = system
    if payload.tools:
        body["tools"] = [_tool(tool["function"]) for tool in payload.tools]
    if payload.reply_schema:
        output_config = body.setdefault("output_config", {})
        output_config["format"] = {"type": "json_schema", "schema": payload.reply_schema}
    return body


def post(route: Route, body: Json, timeout: float) -> ProviderResponse:
    headers = _VERSION | route.provider.headers_for(route.settings)
    if body.get("thinking") == _DROP_STALE_THINKING:
        headers |= _DROP_STALE_THINKING_HEADER
    url = f"{route.url}/messages"
    return send(url, route.settings.api_key, timeout, more_headers=headers, body=with_extra_body(body, route))


def read(response: ProviderResponse) -> Completion:
    """Return the completion in a response, or raise a Fault."""
    if response.is_error:
        raise response.as_fault()
    with expecting("Anthropic's format"):
        return _completion(response.body)


# Writing.


def _messages(messages: list[Message]) -> list[Json]:
    """Return the turns. The results of one reply's calls, and what follows them, are one user's turn."""
    turns: list[Json] = []
    for message in messages:
        role = "assistant" if message.role == "assistant" else "user"
        if not turns or turns[-1]["role"] != role:
            turns.append({"role": role, "content": []})
        turns[-1]["content"] += _blocks(message)
    return turns


def _blocks(message: Message) -> list[Json]:
    if message.original:
        return list(message.original.content)
    blocks = []
    if message.text.strip():  # an empty one is refused
        blocks.append(_text(message.text))
    for image in message.images:
        source = {"type": "base64", "media_type": image_type(image), "data": as_base64(image)}
        blocks.append({"type": "image", "source": source})
    for call in message.calls:
        blocks.append({"type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments})
    if message.answers:
        return [{"type": "tool_result", "tool_use_id": message.answers.id, "content": blocks}]
    return blocks


def _text(text: str) -> Json:
    return {"type": "text", "text": text}


def _tool(function: Json) -> Json:
    return {
        "name": function["name"],
        "description": function.get("description", ""),
        "input_schema": function.get("parameters", {"type": "object"}),
    }


# Reading.


def _completion(reply: Json) -> Completion:
    text = ""
    reasoning = ""
    calls = []
    blocks = [block for block in reply["content"] or () if block["type"] != "text" or block["text"].strip()]
    for block in blocks:
        if block["type"] == "text":
            text += block["text"]
        elif block["type"] == "thinking":
            reasoning += block["thinking"]
        elif block["type"] == "tool_use":
            function = {"name": block["name"], "arguments": json.dumps(block["input"], ensure_ascii=False)}
            calls.append({"id": block["id"], "type": "function", "function": function})
            block.pop("caller", None)  # older versions of the API do not take it back

    counts = reply["usage"]
    cache_read_tokens = int(counts.get("cache_read_input_tokens") or 0)
    cache_write_tokens = int(counts.get("cache_creation_input_tokens") or 0)
    output_details = counts.get("output_tokens_details") or {}
    usage = Usage(
        # Anthropic's own count of the input leaves the cache out.
        input_tokens=counts["input_tokens"] + cache_read_tokens + cache_write_tokens,
        output_tokens=counts["output_tokens"],
        cached_tokens=cache_read_tokens,
        reasoning_tokens=output_details.get("thinking_tokens", 0),
    )
    stop_reason = reply.get("stop_reason") or ""
    is_only_text = all(block["type"] == "text" for block in blocks)
    return Completion(
        text=text,
        tool_calls=calls,
        reasoning=reasoning,
        original=None if is_only_text else blocks,
        cut_off=stop_reason in ("max_tokens", "model_context_window_exceeded"),
        finish_reason=stop_reason,
        usage=usage,
        cache_write_tokens=cache_write_tokens,
    )
