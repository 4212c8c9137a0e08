"""The three formats in which a model can give us its code, and the conversation as it looks in each.

    tool    it calls the declared tool `python`, and the output goes back as that call's result
    json    its reply is one JSON object, which the provider holds to a schema
    text    it writes a Python fence

The agent's conversation is the same for all three. Only here, once the model is known, does it take a format.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import replace

from agent.models.messages import OUTPUT_HEADING, Json, Message, schema_tokens, tokens
from agent.models.route import Route
from agent.runtime.prompts import render
from agent.task import ActionFormat, NativeCall, Original, Reply

STEP_SCHEMA = {
    "type": "object",
    "properties": {"thought": {"type": "string"}, "code": {"type": "string"}},
    "required": ["thought", "code"],
    "additionalProperties": False,
}
_REASONING_SHARE = 4
"""Earlier reasoning may take a quarter of the prompt."""
_DROPPED_AT_ONCE = 8
"""When it takes more, this many replies lose theirs together, so that the provider's cache lasts."""
_CALL_HEADING = re.compile(r"^\[Call (\d+)\]\n?", re.MULTILINE)


def python_tool() -> Json:
    """Return the one tool that we declare, as OpenAI's schema."""
    parameters = {"type": "object", "properties": {"code": {"type": "string"}}, "required": ["code"]}
    function = {"name": "python", "description": render("action.tool_description"), "parameters": parameters}
    return {"type": "function", "function": function}


def call_heading(number: int) -> str:
    """Return the line that stands above each call's output, if one reply made several calls."""
    return f"[Call {number}]"


def with_explanation(messages: list[Message], action_format: ActionFormat) -> list[Message]:
    """Start the system prompt with how to give code in this format."""
    system, *later = messages
    explanation = render(f"action.{action_format}")
    return [replace(system, text=f"{explanation}\n\n{system.text}"), *later]


def overhead_tokens(action_format: ActionFormat, with_explanation: bool) -> int:
    """Estimate the tokens that the format itself adds to a prompt."""
    total = 0
    if with_explanation:
        total += tokens(render(f"action.{action_format}"))
    if action_format == "tool":
        total += schema_tokens([python_tool()])
    return total


def originals_to_send(
    messages: Sequence[Message], route: Route, action_format: ActionFormat
) -> set[Original]:
    """Return the earlier replies that go back as they came, with their reasoning.

    Only the model that wrote one gets it, in the same format, and only if the budget allows.
    """
    if route.has_tight_budget or "past_reasoning" in route.refuses:
        return set()
    originals = []
    for message in messages:
        reply = message.reply
        if reply and reply.original and _can_go_back(reply, route, action_format):
            originals.append(reply.original)

    allowance = route.prompt_budget() // _REASONING_SHARE
    while len(originals) > 1 and sum(original.reasoning_tokens for original in originals) > allowance:
        del originals[: min(_DROPPED_AT_ONCE, len(originals) - 1)]
    return set(originals)


def in_format(
    messages: Sequence[Message], route: Route, action_format: ActionFormat, originals: set[Original]
) -> list[Message]:
    """Return the conversation with each earlier step as this format has it."""
    result: list[Message] = []
    for message in messages:
        if result and result[-1].calls:
            result += _as_results(message, result[-1].calls)
        elif message.reply:
            written = _as_reply(message.reply, route, action_format, number=len(result))
            if message.reply.original in originals:
                written = replace(written, original=message.reply.original)
            result.append(written)
        else:
            result.append(message)
    return result


def _can_go_back(reply: Reply, route: Route, action_format: ActionFormat) -> bool:
    if not _is_by(reply, route) or route.own_model is not None:
        return False
    if reply.native_calls:
        return action_format == "tool"
    if not reply.code:
        return True
    if action_format == "tool":
        return reply.action_format == "text"  # a fence is always accepted
    return reply.action_format == action_format


def _is_by(reply: Reply, route: Route) -> bool:
    original = reply.original
    return original is not None and original.model == str(route) and original.protocol == route.protocol


def _as_reply(reply: Reply, route: Route, action_format: ActionFormat, number: int) -> Message:
    if action_format == "tool" and route.own_model is not None:
        action_format = "text"  # a smolagents Model takes earlier calls only as text
    return as_message(reply, action_format, number, with_own_calls=_is_by(reply, route))


def as_message(reply: Reply, action_format: ActionFormat, number: int, with_own_calls: bool) -> Message:
    """Return a step's thought and code as a message in the format. `number` is its place in the request.

    Unless `with_own_calls`, its calls are written anew, as calls to `python` that any model takes.
    """
    if not reply.code:
        return Message("assistant", reply.text)
    if action_format == "json":
        step = {"thought": reply.text, "code": reply.code}
        return Message("assistant", json.dumps(step, ensure_ascii=False))
    if action_format == "text" or reply.action_format == "text":
        return Message("assistant", reply.as_text())
    if with_own_calls and reply.native_calls:
        return Message("assistant", reply.text, calls=reply.native_calls)

    calls = []
    for index, code in enumerate(reply.blocks):
        call_id = f"c{number:05d}{index:03d}"  # Mistral takes only nine letters and digits
        calls.append(NativeCall(call_id, "python", {"code": code}))
    return Message("assistant", reply.text, calls=tuple(calls))


def _as_results(output: Message, calls: Sequence[NativeCall]) -> list[Message]:
    """Return a step's output as one result for each of its calls. The last one has the pictures."""
    texts = _split_by_call(output.text.removeprefix(OUTPUT_HEADING), len(calls))
    results = [Message("tool", text, answers=call) for call, text in zip(calls, texts, strict=True)]
    results[-1] = replace(results[-1], images=output.images)
    return results


def _split_by_call(output: str, calls: int) -> list[str]:
    """Cut an output at its `call_heading`s. Shortening may have removed some of them."""
    if calls == 1:
        return [output]
    before_any, *rest = _CALL_HEADING.split(output)
    texts = [before_any] + [""] * (calls - 1)
    for number, text in zip(rest[::2], rest[1::2], strict=True):
        index = min(max(int(number), 1), calls) - 1
        texts[index] += text
    return [text.rstrip() or render("action.no_own_output") for text in texts]
