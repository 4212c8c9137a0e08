"""Finds what a completion says and does: in the provider's own tool calls, or failing that, in its text.

Thinking never runs, code is never altered, a broken-off reply is never whole, and markup is never an answer.
"""

import itertools
import re
from dataclasses import replace
from typing import Any

from agent.models import gpt_oss, markup
from agent.models.code_blocks import CodeBlock, block_at_end, does_something, first_block, is_python
from agent.models.messages import Completion, tokens
from agent.models.tool_calls import as_code, json_object, native_calls, object_at
from agent.runtime.prompts import render
from agent.task import Original, Reply

_INVENTED_OUTPUT = re.compile(r"^\W{0,3}Observation\W{0,3}:", re.MULTILINE)
_FINAL_ANSWER_CALL = re.compile(r"^`?(final_answer\(.+\))`?\s*$", re.MULTILINE)
_FINAL_ANSWER_LABEL = re.compile(
    r"""
    (?: (?i:^\W{0,20}final[ _]answer) | FINAL[ ]ANSWER )  # at a line's start, or anywhere in capitals
    [* ]*:(?:\*\*(?=\s))?\s*                            # the colon, inside or outside bold marks
    (?P<answer>\S.*)
    """,
    re.MULTILINE | re.VERBOSE,
)
_MEDIA_FIELD = re.compile(r"url|uri|file|source|image|audio", re.IGNORECASE)
_LIST_ITEM = re.compile(r"(?:[-•]|1[.)]) ")
_ENDS_IN_A_BOX = re.compile(
    r"""
    (\\boxed\{.+\} | <\|begin_of_box\|>.+<\|end_of_box\|>)     # LaTeX's box, or GLM's
    [\s$*.\\\])]*\Z                                            # and then only closing marks
    """,
    re.VERBOSE,
)
_BEFORE_JSON = re.compile(r"(?:^|Action:|```(?:json)?)[ *\[]*(?=\{)", re.MULTILINE)
_STARTS_LIKE_A_JSON_STEP = re.compile(r'\{\s*"(?:thought|code)"\s*:')
_OPENERS_AT_THE_END = re.compile(r"(?:Action:|```\w*|\s)+\Z")

# The patterns that are tied to a text's end are slow on a long text, so they get only its last characters.
_MOST_BOX_CHARS = 1000
_MOST_THOUGHT_CHARS = 2000
_MOST_OBJECTS_TRIED = 100  # a model that is stuck can open thousands


class Malformed(Exception):
    """The model tried to make a call, or to follow the schema, and what it wrote cannot be read."""


def read_reply(completion: Completion, wants_code: bool, has_tools: bool = False) -> Reply | None:
    """Return what a completion says and does, or None if it is empty or unfinished. It may raise Malformed.

    Args:
        wants_code: The request was an agent's step, so code is looked for.
        has_tools: The request had tools of its own, so calls are returned as calls, and not written as code.
    """
    if completion.is_malformed:
        raise Malformed(completion.finish_reason)
    if completion.broke_off or completion.is_blocked:
        return None

    text, calls_in_text = gpt_oss.without_channels(completion.text.replace("\r\n", "\n"))
    if not does_something(text):
        text = markup.until_end_of_turn(markup.without_thinking(text))
    text = text.strip()
    calls = completion.tool_calls or calls_in_text

    if calls and (wants_code or has_tools) and completion.cut_off:
        return None
    if has_tools and native_calls(calls):
        return Reply(text, native_calls=native_calls(calls))
    if wants_code and calls:
        reply: Reply | None = _from_calls(text, calls)
    elif wants_code:
        reply = _from_text(text, completion.cut_off)
    else:
        reply = Reply(text)

    if not reply or not (reply.text or reply.code):
        return None
    if completion.original and _can_go_back_whole(reply, text) and not _names_media(completion.original):
        return replace(reply, original=_original(completion))
    return reply


def with_action_from_reasoning(completion: Completion, wants_code: bool) -> Completion:
    """Mend a finished reply that the server has put wholly in the field for reasoning.

    Reasoning holds drafts, so of a step only an action at its very end counts.
    """
    is_empty = not (completion.text.strip() or completion.tool_calls)
    if not (is_empty and completion.reasoning and completion.finish_reason == "stop"):
        return completion
    text = markup.without_thinking(completion.reasoning)
    if wants_code:
        text = _action_at_end(text)
    return replace(completion, text=text, original=None)


def _action_at_end(text: str) -> str:
    block = block_at_end(text)
    if block:
        return text[block.start :]
    last_line = text.rpartition("\n")[2]
    if _FINAL_ANSWER_LABEL.search(last_line) or _FINAL_ANSWER_CALL.search(last_line):
        return last_line
    if markup.find_call(text) or json_object(text):
        return text
    return ""


def _original(completion: Completion) -> Original:
    reasoning_tokens = completion.usage.reasoning_tokens or tokens(completion.reasoning)
    return Original(completion.model, completion.protocol, completion.original, reasoning_tokens)


def _can_go_back_whole(reply: Reply, text: str) -> bool:
    """Whether all of the reply was taken. Broken JSON, or output that the model made up, must not go back."""
    if reply.native_calls:
        return all(isinstance(call.arguments, dict) for call in reply.native_calls)
    if reply.action_format == "json":
        return json_object(text) is not None
    if not reply.code:
        return reply.text == text
    block = first_block(text)
    return reply.action_format == "text" and block is not None and block.end == len(text)


def _names_media(original: Any) -> bool:
    """Whether a reply points to a file or an address. A received run must not get one fetched."""
    if isinstance(original, list):
        return any(_names_media(part) for part in original)
    if not isinstance(original, dict):
        return False
    for name, value in original.items():
        is_call_arguments = name in ("args", "input")
        if _MEDIA_FIELD.search(name) or (not is_call_arguments and _names_media(value)):
            return True
    return False


# Calls.


def _from_calls(text: str, tool_calls: list[Any]) -> Reply:
    """Return the provider's calls, each with the Python that makes it."""
    calls = native_calls(tool_calls)
    codes = [as_code(call) for call in calls]
    if not any(codes):
        in_text = _from_text(text, cut_off=False)
        if in_text and in_text.code:
            return replace(in_text, action_format="tool")
        raise Malformed("its call has no code")

    no_code = f"raise ValueError({render('action.call_without_code')!r})"
    calls = tuple(replace(call, code=code or no_code) for call, code in zip(calls, codes, strict=True))
    in_markup = markup.find_call(text)  # some servers leave the start of the call in the text
    if in_markup:
        text, _ = in_markup
    return Reply(text, "\n".join(call.code for call in calls), calls, action_format="tool")


def _code_of(call: Any) -> str | None:
    for native_call in native_calls([call]):
        return as_code(native_call)
    return None


# Text.


def _from_text(text: str, cut_off: bool) -> Reply | None:
    """Return a step's thought and code, or only its text if it has no code. None means it was cut off."""
    step = json_object(text)
    if step and _is_json_step(step):
        return _from_json_step(step)

    block = first_block(text)
    in_markup = markup.find_call(text)
    if in_markup:
        thought, call = in_markup
        if block is None or (block.start >= len(thought) and _code_of(call)):
            return _from_markup(thought, call, cut_off)
    if block and _is_meant_to_run(block, text) and not _STARTS_LIKE_A_JSON_STEP.match(text):
        if cut_off and not block.is_closed:
            return None
        return Reply(text[: block.start].strip(), _without_stray_tokens(block.code))
    if cut_off:
        return None
    return _from_plain_text(text)


def _is_json_step(fields: dict[str, Any]) -> bool:
    return "code" in fields and fields.keys() <= {"thought", "code"}


def _from_json_step(step: dict[str, Any]) -> Reply:
    """Read the format `json`. A model that has only an answer to give may put that in either field."""
    thought = str(step.get("thought") or "")
    code = _code_of({"name": "python", "arguments": {"code": step["code"]}}) or ""
    if not code:
        return replace(_from_plain_text(thought), action_format="json")
    if _FINAL_ANSWER_LABEL.match(code) and not does_something(code):
        return replace(_from_plain_text(code), text=thought, action_format="json")
    return Reply(thought, code, action_format="json")


def _from_markup(thought: str, call: dict[str, Any], cut_off: bool) -> Reply | None:
    if cut_off:
        return None
    code = _code_of(call)
    if not code:
        raise Malformed("its call is in markup that cannot be read")
    return Reply(thought, code, action_format="tool")


def _is_meant_to_run(block: CodeBlock, text: str) -> bool:
    """Whether a block is code: not an answer to output that the model made up, nor `FINAL ANSWER: ...`."""
    follows_invented_output = _INVENTED_OUTPUT.search(text, pos=1, endpos=block.start)
    if follows_invented_output and "final_answer" in block.code:
        return False
    if json_object(block.code):
        return False
    return not _FINAL_ANSWER_LABEL.match(block.code) or is_python(block.code)


def _without_stray_tokens(code: str) -> str:
    """Remove a model's special tokens from code that is not Python with them. Working code is left alone."""
    if is_python(code):
        return code
    cleaned = markup.without_special_tokens(code)
    if is_python(cleaned):
        return cleaned
    return code


def _from_plain_text(text: str) -> Reply:
    """Return the action in a reply that has no block of code, or else the reply with no code."""
    before_invented_output = _INVENTED_OUTPUT.split(text)[0].strip()
    text = before_invented_output or text
    if does_something(text):
        return Reply("", text)
    reply = _from_json(text) or _from_final_answer_call(text)
    if reply:
        return reply
    if _STARTS_LIKE_A_JSON_STEP.match(text):
        raise Malformed("its JSON is broken")
    words = markup.without_special_tokens(text).strip()
    return _from_final_answer_label(words) or _from_boxed_answer(text) or Reply(words)


def _from_json(text: str) -> Reply | None:
    """Read the first step, or tool call, that the text has as JSON."""
    for mark in itertools.islice(_BEFORE_JSON.finditer(text), _MOST_OBJECTS_TRIED):
        fields = object_at(text, mark.end())
        if fields is None:
            continue
        if _is_json_step(fields) and "thought" in fields:
            return _from_json_step(fields)
        code = _code_of(fields)
        if code:
            before = text[: mark.start()]
            thought = _OPENERS_AT_THE_END.sub("", before[-_MOST_THOUGHT_CHARS:])
            return Reply(thought, code, action_format="tool")
    return None


def _from_final_answer_call(text: str) -> Reply | None:
    """Read `final_answer(...)` on a line of its own."""
    call = _FINAL_ANSWER_CALL.search(text)
    if not call or not is_python(call[1]):
        return None
    thought = text[: call.start()].strip()
    return Reply(thought, call[1])


def _from_final_answer_label(text: str) -> Reply | None:
    """Read the last `FINAL ANSWER:`. The answer is one line, unless it starts a list."""
    labels = list(_FINAL_ANSWER_LABEL.finditer(text))
    if not labels:
        return None
    label = labels[-1]
    answer = label["answer"]
    if _LIST_ITEM.match(answer):
        answer = text[label.start("answer") :]
    thought = text[: label.start()].strip()
    return Reply(thought, f"final_answer({answer.strip()!r})")


def _from_boxed_answer(text: str) -> Reply | None:
    """Read a reply that ends in a boxed answer, as models write for mathematics."""
    box = _ENDS_IN_A_BOX.search(text[-_MOST_BOX_CHARS:])
    if not box:
        return None
    return Reply(text, f"final_answer({box[1]!r})")
