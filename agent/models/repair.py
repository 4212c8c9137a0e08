"""Finds the one action in a reply, however the model wrapped it, before anything runs."""

import ast
import json
import re
import textwrap
from collections.abc import Iterator
from typing import Any

from agent.models.messages import Reply

_OPENING = re.compile(r"(?<!`)<code(?: [^<>]*)?>|```(?P<label>[\w+-]*)(?:[ \t]*\n|[ \t]+)")
_PYTHON_LABELS = ("python", "python3", "py", "ipython", "tool_code", "code")
_INVENTED_OUTPUT = re.compile(r"^\W{0,3}Observation\W{0,3}:", re.MULTILINE)
_FINAL_ANSWER = re.compile(r"(?:(?i:^\W*final[ _]answer)|FINAL ANSWER)[* ]*:(?:\*\*(?=\s))?\s*(\S.*)", re.M)
_THINKS, _THOUGHT = (
    r"(?:<(?:think|thinking|thought)>|\[THINK\])",
    r"(?:</(?:think|thinking|thought)>|\[/THINK\])",
)
_CODE_TOOLS = re.compile(r"python.*|code.*|exec.*|run.*|tool_code|assistant")


def read_reply(text: str, tool_calls: list[Any], cut_off: bool, wants_code: bool) -> Reply | None:
    """Return a reply's thought and code. Return None if it is empty, or was cut off before its code ended."""
    text = _without_thinking(text.replace("\r\n", "\n"))
    reply = _action(text, tool_calls, cut_off) if wants_code else Reply(text)
    return reply if reply and (reply.text or reply.code) else None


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
            return Reply(text[:start].strip(), code) if closed or not cut_off else None
    if cut_off:
        return None
    if not tool_calls and (
        written := _json(re.sub(r"(?s)^.*?<tool_call>|</tool_call>.*|```(?:json)?", "", text))
    ):
        tool_calls = [written]
    if calls := [call for call in map(_call_as_code, tool_calls) if call]:
        return Reply("", "\n".join(calls))
    text = _INVENTED_OUTPUT.split(text)[0].strip() or text
    if _does_something(text):
        return Reply("", text)
    if (call := re.search(r"^`?(final_answer\(.+\))`?\s*$", text, re.MULTILINE)) and _parse(call[1]):
        return Reply(text[: call.start()].strip(), call[1])
    if answers := list(_FINAL_ANSWER.finditer(text)):
        last = answers[-1]
        answer = text[last.start(1) :]
        answer = answer if re.match(r"(?:[-•]|1[.)]) ", answer) else answer.split("\n")[0]
        return Reply(text[: last.start()].strip(), f"final_answer({answer.strip()!r})")
    return Reply(text)


def as_tool_call(failed_generation: str) -> list[Any]:
    """Return the native tool call that Groq rejected because no tools were declared."""
    if call := _json(failed_generation):
        return [call]
    if match := re.fullmatch(r'(?s)\s*\{"name": ?"([\w.]+)", ?"arguments": ?(.*)\}\s*', failed_generation):
        return [{"name": match[1], "arguments": match[2]}]  # bare code, where JSON should be
    return []


def _first_block(text: str) -> tuple[int, str, bool] | None:
    """Return the first code block's start, its code, and whether it was closed. Labelled ones win."""
    position, maybes = 0, []
    while opening := _OPENING.search(text, position):
        tagged, label = opening["label"] is None, (opening["label"] or "").lower()
        options = list(_ends(text, opening.end(), r"</code(?:>|\s*\Z)" if tagged else r"```"))
        code, position, closed = next((option for option in options if _parse(option[0])), options[0])
        if tagged and code.startswith("```") and (inner := _first_block(code)):
            code = inner[1]
        block, ends_line = (opening.start(), code, closed), text[position:].lstrip(" ")[:1] in ("", "\n")
        if code and (label in _PYTHON_LABELS or (tagged and ends_line and _does_something(code))):
            return block
        if code and not label and (_does_something(code) or (tagged and ends_line)):
            maybes.append(block)  # if it is broken code, Python will say what is wrong
    return maybes[0] if maybes else None


def _ends(text: str, start: int, closing: str) -> Iterator[tuple[str, int, bool]]:
    """Yield each place where a block may end, since a closing mark can lie inside one of its strings."""
    marks = [(m.start(), m.end(), True) for m in re.compile(closing).finditer(text, start)][:8]
    for end, after, closed in marks or [(len(text), len(text), False)]:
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


def _json(text: str) -> dict[str, Any] | None:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def _call_as_code(call: Any) -> str | None:
    call = call.get("function", call) if isinstance(call, dict) else None
    if not isinstance(call, dict) or not isinstance(call.get("name"), str):
        return None
    name, given = call["name"].split("<|")[0].split(".")[-1], call.get("arguments", call.get("parameters"))
    arguments = (_json(given) or given) if isinstance(given, str) else given
    values = list(arguments.values()) if isinstance(arguments, dict) else [arguments]
    if not values or values[0] is None or not name.isidentifier():
        return None
    if name == "final_answer":
        return f"final_answer({values[0]!r})"
    if _CODE_TOOLS.fullmatch(name) and isinstance(values[0], str):
        return str(arguments.get("code", values[0])) if isinstance(arguments, dict) else values[0]
    if isinstance(arguments, dict):
        return f"print({name}({', '.join(f'{key}={value!r}' for key, value in arguments.items())}))"
    return f"print({name}({arguments!r}))"
