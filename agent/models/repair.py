"""Finds the one action in a reply, however the model wrapped it, before anything runs."""

import contextlib
import json
import re
from typing import Any

from agent.models import gpt_oss
from agent.models.code_blocks import CodeBlock, does_something, first_block, is_python
from agent.models.tool_calls import as_code, native_calls
from agent.task import Reply

# A thinking tag in quotes is part of the code, and stays.
_THINKING_STARTS = r"(?:<(?:think|thinking|thought)>|\[THINK\])"
_THINKING_ENDS = r"(?:</(?:think|thinking|thought)>|\[/THINK\])"
_WHOLE_THINKING = re.compile(rf"(?<!['\"]){_THINKING_STARTS}.*?{_THINKING_ENDS}", re.DOTALL)
_THINKING_OPENED_BY_THE_TEMPLATE = re.compile(rf"^.*{_THINKING_ENDS}(?!['\"])", re.DOTALL)
_UNFINISHED_THINKING = re.compile(rf"^\s*{_THINKING_STARTS}.*", re.DOTALL)

_INVENTED_OUTPUT = re.compile(r"^\W{0,3}Observation\W{0,3}:", re.MULTILINE)
_FINAL_ANSWER_CALL = re.compile(r"^`?(final_answer\(.+\))`?\s*$", re.MULTILINE)
_FINAL_ANSWER_LABEL = re.compile(
    r"""
    (?: (?i:^\W*final[ _]answer) | FINAL[ ]ANSWER )     # at a line's start, or anywhere in capitals
    [* ]*:(?:\*\*(?=\s))?\s*                            # the colon, inside or outside bold marks
    (?P<answer>\S.*)
    """,
    re.MULTILINE | re.VERBOSE,
)
_LIST_ITEM = re.compile(r"(?:[-•]|1[.)]) ")
_BOX_MARK = re.compile(r"<\|(?:begin|end)_of_box\|>")
_ENDS_IN_A_BOX = re.compile(
    r"""
    (\\boxed\{.+\} | <\|begin_of_box\|>.+<\|end_of_box\|>)     # LaTeX's box, or GLM's
    [\s$*.\\\])]*\Z                                            # and then only closing marks
    """,
    re.VERBOSE,
)
_BEFORE_A_JSON_CALL = re.compile(
    r"(?:^|Action:|<tool_call>|\[TOOL_CALLS\]|```(?:json)?)[ *\[]*(?=\{)", re.MULTILINE
)
_CALL_MARKS_AT_THE_END = re.compile(r"(?:Action:|<tool_call>|```\w*|\s)+\Z")

# The patterns that are tied to a text's end are slow on a long text, so they get only its last characters.
_MOST_BOX_CHARS = 1000
_MOST_THOUGHT_CHARS = 2000


def read_reply(
    text: str, tool_calls: list[Any], cut_off: bool, wants_code: bool, has_tools: bool = False
) -> Reply | None:
    """Return what a completion says and does. Return None if it is empty, or its action was cut off.

    Args:
        text: The completion's text.
        tool_calls: Its tool calls, in the provider's shape.
        cut_off: It stops because it reached its limit of tokens.
        wants_code: The request was an agent's step, so code is looked for.
        has_tools: The request declared tools, so calls are returned as calls, and not written as code.
    """
    text = text.replace("\r\n", "\n")
    text, calls_in_text = gpt_oss.without_channels(text)
    text = _without_thinking(text)
    tool_calls = tool_calls or calls_in_text

    if has_tools:
        calls = native_calls(tool_calls)
        if calls and cut_off:
            return None
        if calls:
            return Reply(text, native_calls=calls)

    reply = _read_step(text, tool_calls, cut_off) if wants_code else Reply(text)
    if reply and (reply.text or reply.code):
        return reply
    return None


def _without_thinking(text: str) -> str:
    text = _WHOLE_THINKING.sub("", text)
    text = _THINKING_OPENED_BY_THE_TEMPLATE.sub("", text)
    text = _UNFINISHED_THINKING.sub("", text)
    return text.strip()


def _read_step(text: str, tool_calls: list[Any], cut_off: bool) -> Reply | None:
    """Return a step's thought and code, or only its text if it has no code. None means it was cut off."""
    block = first_block(text)
    if block and _is_meant_to_run(block, text):
        if cut_off and not block.is_closed:
            return None
        thought = text[: block.start].strip()
        return Reply(thought, _BOX_MARK.sub("", block.code))
    if cut_off:
        return None
    return _from_tool_calls(tool_calls) or _from_plain_text(text)


def _is_meant_to_run(block: CodeBlock, text: str) -> bool:
    """Whether a block is code: not an answer to output that the model made up, nor `FINAL ANSWER: ...`."""
    follows_invented_output = _INVENTED_OUTPUT.search(text, pos=1, endpos=block.start)
    if follows_invented_output and "final_answer" in block.code:
        return False
    return not _FINAL_ANSWER_LABEL.match(block.code) or is_python(block.code)


def _from_tool_calls(tool_calls: list[Any]) -> Reply | None:
    """Return code that makes all the calls, or None if there are none."""
    lines = []
    for tool_call in tool_calls:
        code = as_code(tool_call)
        if code:
            lines.append(code)
    if not lines:
        return None
    return Reply("", "\n".join(lines))


def _from_plain_text(text: str) -> Reply:
    """Return the action in a reply that has no block of code, or else the reply with no code."""
    before_invented_output = _INVENTED_OUTPUT.split(text)[0].strip()
    text = before_invented_output or text
    return (
        _from_json_call(text)
        or _from_bare_code(text)
        or _from_final_answer_call(text)
        or _from_final_answer_label(text)
        or _from_boxed_answer(text)
        or Reply(text)
    )


def _from_json_call(text: str) -> Reply | None:
    """Read the first tool call that the text has as JSON."""
    for mark in _BEFORE_A_JSON_CALL.finditer(text):
        with contextlib.suppress(ValueError, RecursionError):
            tool_call, _ = json.JSONDecoder().raw_decode(text, mark.end())
            code = as_code(tool_call)
            if code:
                before = text[: mark.start()]
                thought = _CALL_MARKS_AT_THE_END.sub("", before[-_MOST_THOUGHT_CHARS:])
                return Reply(thought, code)
    return None


def _from_bare_code(text: str) -> Reply | None:
    """Read a reply that is code from start to end."""
    if does_something(text):
        return Reply("", text)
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
