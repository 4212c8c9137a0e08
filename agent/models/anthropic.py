"""Calls Claude through Anthropic's own API, because its OpenAI-compatible one has no prompt caching."""

import json

from agent.models.messages import Completion, Json
from agent.models.payload import with_extra_body
from agent.models.route import Route
from agent.models.transport import expecting, send
from agent.task import Usage


def chat(route: Route, body: Json, timeout: float) -> Completion:
    """Send a request that was written in OpenAI's form, and return its completion or raise a Fault."""
    response = send(
        f"{route.url}/messages",
        route.settings.api_key,
        timeout,
        more_headers=route.provider.headers_for(route.settings),
        body=with_extra_body(_native_body(body), route),
    )
    if response.is_error:
        raise response.as_fault()
    with expecting("Anthropic's format"):
        return _completion(response.body)


def _native_body(body: Json) -> Json:
    """Convert a request's body from OpenAI's form to Anthropic's."""
    system_prompts = []
    conversation = []
    for message in body["messages"]:
        if message["role"] == "system":
            system_prompts.append(message["content"])
        else:
            conversation.append(_native_message(message))

    native = {**body, "messages": conversation}
    if system_prompts:
        native["system"] = system_prompts[0]
    if "stop" in native:
        native["stop_sequences"] = native.pop("stop")
    if "tools" in native:
        native["tools"] = [_native_tool(tool["function"]) for tool in body["tools"]]
    return native


def _native_message(message: Json) -> Json:
    if isinstance(message["content"], str):
        return message
    blocks = [_native_block(part) for part in message["content"]]
    return {**message, "content": blocks}


def _native_block(part: Json) -> Json:
    if part["type"] != "image_url":
        return part
    data_url = part["image_url"]["url"]
    media_type, _, data = data_url.removeprefix("data:").partition(";base64,")
    block = {
        "type": "image",
        "source": {"type": "base64", "media_type": media_type, "data": data},
    }
    if "cache_control" in part:
        block["cache_control"] = part["cache_control"]
    return block


def _native_tool(function: Json) -> Json:
    return {
        "name": function["name"],
        "description": function.get("description", ""),
        "input_schema": function.get("parameters", {"type": "object"}),
    }


def _completion(reply: Json) -> Completion:
    text = ""
    tool_calls = []
    for block in reply["content"]:
        if block["type"] == "text":
            text += block["text"]
        elif block["type"] == "tool_use":
            function = {"name": block["name"], "arguments": json.dumps(block["input"])}
            tool_calls.append({"id": block["id"], "type": "function", "function": function})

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
    return Completion(
        text=text,
        tool_calls=tool_calls,
        cut_off=stop_reason in ("max_tokens", "model_context_window_exceeded"),
        finish_reason=stop_reason,
        usage=usage,
        cache_write_tokens=cache_write_tokens,
    )
