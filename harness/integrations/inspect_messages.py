"""Writes messages, tool calls and reasoning as Inspect's own types, for inspect_log.py."""

import hashlib
from collections.abc import Callable, Sequence

from agent.models.messages import Completion, Json
from agent.models.tool_calls import native_calls
from agent.task import NativeCall
from harness.conversations import MessageDict, ModelCall, calls_in

Store = Callable[[str], str]
"""Takes a text, and returns what stands for it in a message."""
_KEY_CHARS = 32


class Attachments:
    """Texts that a sample stores once, however many of its requests repeat them."""

    def __init__(self) -> None:
        self.texts: dict[str, str] = {}

    def add(self, text: str) -> str:
        """Keep a text, and return the reference that Inspect replaces with it."""
        key = hashlib.sha256(text.encode(errors="replace")).hexdigest()[:_KEY_CHARS]
        self.texts[key] = text
        return f"attachment://{key}"


def convert(messages: Sequence[MessageDict], store: Store = str) -> list[Json]:
    """Return messages in OpenAI's shape as Inspect's. Unless `store` is given, each holds its own text."""
    converted = []
    function_of_call: dict[str, str] = {}
    for message in messages:
        calls = calls_in(message)
        function_of_call |= {call.id: call.name for call in calls}
        reasoning = message.get("reasoning_content", "")
        written = _message(message["role"], message["content"], calls, reasoning, store)
        if message["role"] == "tool":
            written["tool_call_id"] = message["tool_call_id"]
            written["function"] = function_of_call.get(message["tool_call_id"])
        converted.append(written)
    return converted


def choice(call: ModelCall) -> Json:
    """Return a reply as it arrived, and why it ended. A call to no declared tool is shown as its code."""
    completion = Completion.from_event(call.event)
    text = completion.text
    calls: Sequence[NativeCall] = ()
    if call.tools:
        calls = native_calls(completion.tool_calls)
    elif not text:
        text = call.reply.get("content", "")
    message = _message("assistant", text, calls, completion.reasoning, store=str)
    return {"message": message, "stop_reason": _stop_reason(completion, has_calls=bool(calls))}


def _message(role: str, text: str, calls: Sequence[NativeCall], reasoning: str, store: Store) -> Json:
    if not (calls or reasoning):
        return {"role": role, "content": store(text)}
    parts = []  # Inspect looks for attachments in a message's calls only if its content is a list
    if reasoning:
        parts.append({"type": "reasoning", "reasoning": store(reasoning)})
    if text:
        parts.append({"type": "text", "text": store(text)})
    message: Json = {"role": role, "content": parts}
    if calls:
        message["tool_calls"] = [_tool_call(call, store) for call in calls]
    return message


def _tool_call(call: NativeCall, store: Store) -> Json:
    written: Json = {"id": call.id, "function": call.name, "arguments": {}, "type": "function"}
    if not isinstance(call.arguments, dict):
        written["parse_error"] = f"The arguments are not a JSON object: {call.arguments}"
        return written
    for name, value in call.arguments.items():
        if isinstance(value, str):
            value = store(value)
        written["arguments"][name] = value
    return written


def _stop_reason(completion: Completion, has_calls: bool) -> str:
    if completion.cut_off:
        return "max_tokens"
    if completion.is_blocked:
        return "content_filter"
    if completion.is_malformed or completion.broke_off:
        return "unknown"
    if has_calls:
        return "tool_calls"
    return "stop"
