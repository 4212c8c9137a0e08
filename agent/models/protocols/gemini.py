"""Gemini's own API. Its thought signatures can be checked against recorded traffic only in this form."""

import json

from agent.models.messages import Completion, Json, Message
from agent.models.payload import Payload, accepted, as_base64, effort_for, image_type, with_extra_body
from agent.models.route import Route
from agent.models.transport import ProviderResponse, expecting, send
from agent.task import NativeCall, Usage

NO_SIGNATURE = "skip_thought_signature_validator"
"""What Gemini takes in place of a signature, on a call that another model wrote."""
_OLDER_MODELS = ("gemini-2", "gemma")
"""They take no picture inside a function's response."""


def write(route: Route, payload: Payload) -> Json:
    """Return a request's body, without what this model is known to refuse."""
    options: Json = {"temperature": payload.temperature, "stopSequences": payload.stop}
    effort = effort_for(route, payload)
    if effort:
        options["thinkingConfig"] = {"thinkingLevel": effort}
    config = {"maxOutputTokens": payload.max_tokens, **accepted(options, route)}
    if payload.reply_schema:
        config["responseMimeType"] = "application/json"
        config["responseJsonSchema"] = payload.reply_schema

    contents = _contents([message for message in payload.messages if message.role != "system"], route)
    if payload.audio:
        file_name, sound = payload.audio
        _, _, extension = file_name.rpartition(".")
        contents[-1]["parts"].append(_media(f"audio/{extension}", sound))
    body: Json = {"contents": contents, "generationConfig": config}

    system = [{"text": message.text} for message in payload.messages if message.role == "system"]
    if system:
        body["systemInstruction"] = {"parts": system}
    if payload.tools:
        body["tools"] = [{"functionDeclarations": [_declaration(tool["function"]) for tool in payload.tools]}]
    return body


def post(route: Route, body: Json, timeout: float) -> ProviderResponse:
    return generate(route, with_extra_body(body, route), timeout)


def generate(route: Route, body: Json, timeout: float) -> ProviderResponse:
    """Send a body as it is. The route's address is that of the OpenAI-compatible API, which lies below."""
    base_url = route.url.rstrip("/").removesuffix("/openai")
    model = route.model.removeprefix("models/")
    url = f"{base_url}/models/{model}:generateContent"
    return send(url, route.settings.api_key, timeout, key_header="x-goog-api-key", body=body)


def read(response: ProviderResponse) -> Completion:
    """Return the completion in a response, or raise a Fault."""
    if response.is_error:
        raise response.as_fault()
    with expecting("Gemini's format"):
        return _completion(response.body)


def first_candidate(reply: Json) -> Json:
    candidates: list[Json] = reply.get("candidates") or [{}]
    return candidates[0]


# Writing.


def _contents(messages: list[Message], route: Route) -> list[Json]:
    """Return the turns. The responses to one reply's calls are one turn, which may hold nothing else."""
    contents: list[Json] = []
    ids_given: set[str] = set()
    for message in messages:
        if message.role == "assistant":
            parts = _model_parts(message)
            contents.append({"role": "model", "parts": parts})
            ids_given = {part["functionCall"].get("id") for part in parts if "functionCall" in part}
            responses: list[Json] = []
            responses_place = len(contents)
            continue

        pictures = [_media(image_type(image), image) for image in message.images]
        if not message.answers:
            contents.append({"role": "user", "parts": [{"text": message.text or " "}, *pictures]})
            continue

        if not responses:
            contents.insert(responses_place, {"role": "user", "parts": responses})
        response = _function_response(message.answers, message.text, ids_given)
        responses.append({"functionResponse": response})
        if pictures and route.model.startswith(_OLDER_MODELS):
            contents.append({"role": "user", "parts": pictures})
        elif pictures:
            response["parts"] = pictures
    return contents


def _model_parts(message: Message) -> list[Json]:
    if message.original:
        return list(message.original.content)
    parts: list[Json] = []
    if message.text or not message.calls:
        parts.append({"text": message.text or " "})
    for call in message.calls:
        part: Json = {"functionCall": {"id": call.id, "name": call.name, "args": call.arguments}}
        if call is message.calls[0]:  # only the first call of a reply has one
            part["thoughtSignature"] = as_base64(NO_SIGNATURE.encode())
        parts.append(part)
    return parts


def _function_response(call: NativeCall, text: str, ids_given: set[str]) -> Json:
    response: Json = {"name": call.name, "response": {"output": text}}
    if call.id in ids_given:  # a call that came without an id is answered without one
        response["id"] = call.id
    return response


def _media(media_type: str, content: bytes) -> Json:
    return {"inlineData": {"mimeType": media_type, "data": as_base64(content)}}


def _declaration(function: Json) -> Json:
    return {
        "name": function["name"],
        "description": function.get("description", ""),
        "parametersJsonSchema": function.get("parameters", {"type": "object"}),
    }


# Reading.


def _completion(reply: Json) -> Completion:
    candidate = first_candidate(reply)
    parts = candidate.get("content", {}).get("parts", [])
    text = ""
    reasoning = ""
    calls = []
    for part in parts:
        if part.get("thought"):
            reasoning += part.get("text", "")
        elif "functionCall" in part:
            call = part["functionCall"]
            function = {
                "name": call["name"],
                "arguments": json.dumps(call.get("args", {}), ensure_ascii=False),
            }
            calls.append({"id": call.get("id"), "type": "function", "function": function})
        else:
            text += part.get("text", "")

    finish_reason = candidate.get("finishReason", "STOP")
    block_reason = reply.get("promptFeedback", {}).get("blockReason")
    if block_reason:
        finish_reason = f"prompt blocked: {block_reason}"
    is_only_text = all(part.keys() == {"text"} for part in parts)
    return Completion(
        text=text,
        tool_calls=calls,
        reasoning=reasoning,
        original=None if is_only_text else parts,
        cut_off=finish_reason == "MAX_TOKENS",
        finish_reason=finish_reason,
        usage=_usage(reply.get("usageMetadata", {})),
    )


def _usage(counts: Json) -> Usage:
    def count(name: str) -> int:
        return int(counts.get(name, 0))

    input_tokens = count("promptTokenCount") + count("toolUsePromptTokenCount")
    with_thinking = count("totalTokenCount") - input_tokens
    return Usage(
        input_tokens=input_tokens,
        output_tokens=max(count("candidatesTokenCount"), with_thinking),
        cached_tokens=count("cachedContentTokenCount"),
        reasoning_tokens=count("thoughtsTokenCount"),
    )
