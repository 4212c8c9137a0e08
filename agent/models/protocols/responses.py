"""OpenAI's Responses API. Its newer models take tools together with reasoning only here.

OpenAI is asked to store nothing. The reasoning comes back encrypted, and goes along with the next request.
"""

from collections.abc import Sequence
from dataclasses import replace

from agent.models.messages import Completion, Json, Message
from agent.models.payload import Payload, accepted, as_data_url, effort_for, with_extra_body
from agent.models.route import Route
from agent.models.transport import ProviderResponse, expecting, send
from agent.runtime.prompts import render
from agent.task import Usage


def write(route: Route, payload: Payload) -> Json:
    """Return a request's body, without what this model is known to refuse."""
    options: Json = {"max_output_tokens": payload.max_tokens, "temperature": payload.temperature}
    effort = effort_for(route, payload)
    if effort:
        options["reasoning"] = {"effort": effort}
        options["include"] = ["reasoning.encrypted_content"]
    body = {
        "model": route.model,
        "input": _items(payload.messages),
        "store": False,
        **accepted(options, route),
    }

    if payload.tools:
        # Tools are strict by default here, which would forbid an optional parameter.
        body["tools"] = [{"type": "function", **tool["function"], "strict": False} for tool in payload.tools]
    if payload.reply_schema:
        schema = {"type": "json_schema", "name": "step", "schema": payload.reply_schema, "strict": True}
        body["text"] = {"format": schema}
    return body


def post(route: Route, body: Json, timeout: float) -> ProviderResponse:
    body = with_extra_body(body, route)
    response = send(
        f"{route.url}/responses",
        route.settings.api_key,
        timeout,
        more_headers=route.provider.headers_for(route.settings),
        body=body,
    )
    if response.has_result:  # `read` needs the limit, which llama.cpp does not repeat
        return replace(response, body={"max_output_tokens": body.get("max_output_tokens"), **response.body})
    return response


def read(response: ProviderResponse) -> Completion:
    """Return the completion in a response, or raise a Fault."""
    if response.is_error:
        raise response.as_fault()
    with expecting("the format of OpenAI's Responses API"):
        return _completion(response)


# Writing.


def _items(messages: list[Message]) -> list[Json]:
    items: list[Json] = []
    pictures: list[bytes] = []  # not every server takes them in a tool's result, so they follow the last one
    for message in messages:
        if message.answers:
            items.append(
                {"type": "function_call_output", "call_id": message.answers.id, "output": message.text}
            )
            pictures += message.images
            continue
        if pictures:
            items.append(_message("user", render("action.pictures"), pictures))
            pictures = []
        if message.role == "assistant":
            items += _assistant_items(message)
        else:
            items.append(_message(message.role, message.text, message.images))
    if pictures:
        items.append(_message("user", render("action.pictures"), pictures))
    return items


def _message(role: str, text: str, images: Sequence[bytes] = ()) -> Json:
    if not images:
        return {"role": role, "content": text}
    parts = [{"type": "input_image", "image_url": as_data_url(image), "detail": "auto"} for image in images]
    return {"role": role, "content": [{"type": "input_text", "text": text}, *parts]}


def _assistant_items(message: Message) -> list[Json]:
    if message.original:
        return list(message.original.content)
    items = []
    if message.text:
        items.append({"type": "message", **_message("assistant", message.text)})  # llama.cpp needs the type
    for call in message.calls:
        items.append(
            {
                "type": "function_call",
                "call_id": call.id,
                "name": call.name,
                "arguments": call.arguments_as_json,
            }
        )
    return items


# Reading.


def _completion(response: ProviderResponse) -> Completion:
    texts = []
    thoughts = []
    calls = []
    for item in response.body["output"]:
        if item["type"] == "message":
            texts += [part["text"] for part in item["content"] if part["type"] == "output_text"]
        elif item["type"] == "reasoning":
            thoughts += [part["text"] for part in item.get("content") or item.get("summary") or ()]
        elif item["type"] == "function_call":
            function = {"name": item["name"], "arguments": item["arguments"]}
            calls.append({"id": item["call_id"], "type": "function", "function": function})

    original = None
    if any(item["type"] != "message" for item in response.body["output"]):
        original = [_item_to_send_back(item) for item in response.body["output"]]
    finish_reason = _finish_reason(response.body)
    counts = response.body.get("usage") or {}
    input_details = counts.get("input_tokens_details") or {}
    output_details = counts.get("output_tokens_details") or {}
    return Completion(
        text="\n".join(texts),
        tool_calls=calls,
        reasoning="\n".join(thoughts),
        original=original,
        cut_off=finish_reason == "max_output_tokens",
        finish_reason=finish_reason,
        usage=Usage(
            input_tokens=int(counts.get("input_tokens") or 0),
            output_tokens=int(counts.get("output_tokens") or 0),
            cached_tokens=int(input_details.get("cached_tokens") or 0),
            reasoning_tokens=int(output_details.get("reasoning_tokens") or 0),
        ),
        cache_write_tokens=int(input_details.get("cache_write_tokens") or 0),
        headers=response.headers,
    )


def _item_to_send_back(item: Json) -> Json:
    """Return an item without the fields that only a response may have."""
    kept = {name: value for name, value in item.items() if value is not None}
    if item["type"] == "message":
        kept["content"] = [_without(part, "logprobs") for part in item["content"]]
    if item["type"] == "reasoning" and not item.get("content"):
        kept = _without(kept, "content")
    if item["type"] in ("reasoning", "function_call"):
        kept = _without(kept, "status")
    return kept


def _without(fields: Json, name: str) -> Json:
    return {key: value for key, value in fields.items() if key != name}


def _finish_reason(body: Json) -> str:
    status = body.get("status") or "completed"
    if status == "incomplete":
        details = body.get("incomplete_details") or {}
        return str(details.get("reason") or "error")
    if status != "completed":
        return "error"
    for item in body["output"]:
        if item["type"] == "message" and any(part["type"] == "refusal" for part in item["content"]):
            return "refusal"
    if _used_all_its_tokens(body):  # Ollama and llama.cpp call even such a reply completed
        return "max_output_tokens"
    return "completed"


def _used_all_its_tokens(body: Json) -> bool:
    limit = body.get("max_output_tokens")
    counts = body.get("usage") or {}
    return bool(limit) and counts.get("output_tokens") == limit
