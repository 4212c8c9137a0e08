"""Finds the one action in a reply, however the model wrapped it, before anything runs."""

import ast
import contextlib
import json
import re
import textwrap
from collections.abc import Iterator
from typing import Any

from agent.models.tool_calls import as_code, json_object
from agent.task import Reply

_OPENING = re.compile(r"(?<!`)<code(?: [^<>]*)?>|```(?P<label>[\w+-]*)(?:[ \t]*\n|[ \t]+)")
_PYTHON_LABELS = ("python", "python3", "py", "ipython", "tool_code", "code")
_INVENTED_OUTPUT = re.compile(r"^\W{0,3}Observation\W{0,3}:", re.MULTILINE)
_FINAL_ANSWER = re.compile(r"(?:(?i:^\W*final[ _]answer)|FINAL ANSWER)[* ]*:(?:\*\*(?=\s))?\s*(\S.*)", re.M)
_THINKS, _THOUGHT = (
    r"(?:<(?:think|thinking|thought)>|\[THINK\])",
    r"(?:</(?:think|thinking|thought)>|\[/THINK\])",
)
_BOX_MARK = re.compile(r"<\|(?:begin|end)_of_box\|>")
_ENDS_IN_A_BOX = re.compile(r"(?m)(\\boxed\{.+\}|<\|begin_of_box\|>.+<\|end_of_box\|>)[\s$*.\\\])]*\Z")
_CALL_STARTS = re.compile(r"(?m)(?:^|Action:|<tool_call>|\[TOOL_CALLS\]|```(?:json)?)[ *\[]*(?=\{)")
_CHANNEL = re.compile(
    r"(?s)(?:to=(?P<to>[\w.]+) ?)?<\|channel\|>(?P<header>.{1,200}?)<\|message\|>(?P<body>.*?)"
    r"(?=<\|(?:end|call|return|start|channel)\|>|\Z)"
)


def read_reply(text: str, tool_calls: list[Any], cut_off: bool, wants_code: bool) -> Reply | None:
    """Return a reply's thought and code. Return None if it is empty, or was cut off before its code ended."""
    text, written_calls = _without_channels(text.replace("\r\n", "\n"))
    text, tool_calls = _without_thinking(text), tool_calls or written_calls
    reply = _action(text, tool_calls, cut_off) if wants_code else Reply(text)
    return reply if reply and (reply.text or reply.code) else None


def _without_channels(text: str) -> tuple[str, list[Any]]:
    """Return the final channel or the first call in gpt-oss's raw format, which some servers pass on."""
    if not re.search(r"^\s*<\|(?:start|channel)\|>|<\|end\|>\s*<\|start\|>assistant<\|channel\|>", text):
        return re.sub(r"(?s)^analysis.*?assistantfinal", "", text), []  # the same, with its marks removed
    remark = ""
    for part in _CHANNEL.finditer(text):
        if name := part["to"] or "".join(re.findall(r"to=([\w.]+)", part["header"])[:1]):
            return "", [{"name": name, "arguments": part["body"]}]
        if part["header"].startswith("final"):
            return part["body"], []
        if part["header"].startswith("commentary"):
            remark = part["body"]
    return remark, []


def _without_thinking(text: str) -> str:
    """Remove the model's reasoning. A thinking tag in quotes is part of the code, and stays."""
    text = re.sub(rf"(?s)(?<!['\"]){_THINKS}.*?{_THOUGHT}", "", text)
    text = re.sub(rf"(?s)^.*{_THOUGHT}(?!['\"])", "", text)  # the template opened the tag
    return re.sub(rf"(?s)^\s*{_THINKS}.*", "", text).strip()


def _action(text: str, tool_calls: list[Any], cut_off: bool) -> Reply | None:
    """Return the thought and its code, or the prose if there is no code."""
    if block := _first_block(text):
        start, code, closed = block
        invented = _INVENTED_OUTPUT.search(text, 1, start) and "final_answer" in code
        if not invented and (_parse(code) or not _FINAL_ANSWER.match(code)):
            return Reply(text[:start].strip(), _BOX_MARK.sub("", code)) if closed or not cut_off else None
    if cut_off:
        return None
    if calls := [call for call in map(as_code, tool_calls) if call]:
        return Reply("", "\n".join(calls))
    text = _INVENTED_OUTPUT.split(text)[0].strip() or text
    if written := _written_call(text):
        return written
    if _does_something(text):
        return Reply("", text)
    if (call := re.search(r"^`?(final_answer\(.+\))`?\s*$", text, re.MULTILINE)) and _parse(call[1]):
        return Reply(text[: call.start()].strip(), call[1])
    if answers := list(_FINAL_ANSWER.finditer(text)):
        last = answers[-1]
        answer = text[last.start(1) :]
        answer = answer if re.match(r"(?:[-•]|1[.)]) ", answer) else answer.split("\n")[0]
        return Reply(text[: last.start()].strip(), f"final_answer({answer.strip()!r})")
    if box := _ENDS_IN_A_BOX.search(text[-1000:]):
        return Reply(text, f"final_answer({box[1]!r})")
    return Reply(text)


def _written_call(text: str) -> Reply | None:
    """Return the first tool call that the text has as JSON, with the thought before it."""
    for start in _CALL_STARTS.finditer(text):
        with contextlib.suppress(ValueError, RecursionError):
            if code := as_code(json.JSONDecoder().raw_decode(text, start.end())[0]):
                thought = re.sub(r"(?:Action:|<tool_call>|```\w*|\s)+\Z", "", text[: start.start()][-2000:])
                return Reply(thought, code)
    return None


def as_tool_call(failed_generation: str) -> list[Any]:
    """Return the native tool call that Groq rejected because no tools were declared."""
    if call := json_object(failed_generation):
        return [call]
    if match := re.fullmatch(r'(?s)\s*\{"name": ?"([\w.]+)", ?"arguments": ?(.*)\}\s*', failed_generation):
        return [{"name": match[1], "arguments": match[2]}]  # bare code, where JSON should be
    return []


def _first_block(text: str) -> tuple[int, str, bool] | None:
    """Return the first code block's start, its code, and whether it was closed. Labelled ones win."""
    position, maybes = 0, []
    while opening := _OPENING.search(text, position):
        tagged, label = opening["label"] is None, (opening["label"] or "").lower()
        options = list(_ends(text, opening.end(), tagged))
        code, position, closed = next((option for option in options if _parse(option[0])), options[0])
        if tagged and code.startswith("```") and (inner := _first_block(code)):
            code = inner[1]
        block, ends_line = (opening.start(), code, closed), text[position:].lstrip(" ")[:1] in ("", "\n")
        if code and (label in _PYTHON_LABELS or (tagged and ends_line and _does_something(code))):
            return block
        if code and not label and (_does_something(code) or (tagged and ends_line)):
            maybes.append(block)  # if it is broken code, Python will say what is wrong
    return maybes[0] if maybes else None


def _ends(text: str, start: int, tagged: bool) -> Iterator[tuple[str, int, bool]]:
    """Yield each place where a block may end: at its own kind of closing mark, or else at the other kind.

    There can be several, since a closing mark can lie inside one of the code's strings.
    """
    tag = r"</code(?:>|\s*\Z)"
    own, other = (
        [(mark.start(), mark.end(), True) for mark in re.compile(closing).finditer(text, start)][:8]
        for closing in ((tag, r"(?m)(?<=\S\n)```$") if tagged else ("```", tag))
    )
    for end, after, closed in own + other + [(len(text), len(text), False)] * (not own):
        yield textwrap.dedent(text[start:end]).strip(), after, closed


def _parse(code: str) -> ast.Module | None:
    try:
        return ast.parse(code)
    except (SyntaxError, ValueError, MemoryError, RecursionError):
        return None


def _does_something(code: str) -> bool:
    """Whether the code calls or assigns anything. Prose such as `Oslo (Norway)` is valid Python too."""
    tree = _parse(code)
    acts = ast.Assign | ast.Import | ast.ImportFrom | ast.FunctionDef
    calls = re.search(r"\b[a-z_]\w*\((?!\)$)", code)
    return bool(
        tree and any(isinstance(n, acts) or (calls and isinstance(n, ast.Call)) for n in ast.walk(tree))
    )
