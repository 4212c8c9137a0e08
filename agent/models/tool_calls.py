"""Reads a model's tool calls, and writes each as the Python that does the same here."""

import ast
import contextlib
import json
import re
import textwrap
from typing import Any

from agent.models import gpt_oss
from agent.models.code_blocks import first_block, is_python
from agent.models.messages import Json
from agent.runtime.prompts import render
from agent.task import NativeCall

_CODE_TOOLS = re.compile(r"python.*|code.*|exec.*|run.*|tool_code|assistant")
"""Our one tool, and the names that models make up for it."""
_CALL_WITH_BARE_CODE = re.compile(r'\s*\{"name": ?"([\w.]+)", ?"arguments": ?(.*)\}\s*', re.DOTALL)
"""A call whose arguments are code, where JSON should be."""
_STARTS_LIKE_JSON = re.compile(r'\s*\{\s*"')


def native_calls(tool_calls: list[Any]) -> tuple[NativeCall, ...]:
    """Return a completion's calls in one shape. One that came with no id gets its number in the reply."""
    calls = []
    for number, tool_call in enumerate(tool_calls, start=1):
        call = _read_call(tool_call, default_id=f"call_{number}")
        if call:
            calls.append(call)
    return tuple(calls)


def as_code(call: NativeCall) -> str | None:
    """Return the Python that does what a call asks, or None if the call is broken.

    Models also call the functions of the prompt, such as `web_search`, as if those were declared.
    """
    if call.name in gpt_oss.BUILT_IN_TOOLS and isinstance(call.arguments, dict):
        return _code_for_gpt_oss(call)
    _, _, name = call.name.rpartition(".")
    is_broken_json = isinstance(call.arguments, str) and _STARTS_LIKE_JSON.match(call.arguments)
    if not name.isidentifier() or is_broken_json:
        return None

    value = _main_argument(call.arguments)
    if name == "final_answer":
        return None if value is None else f"final_answer({value!r})"
    if _CODE_TOOLS.fullmatch(name) and isinstance(value, str | None):
        return _unwrapped(value or "") or None
    if isinstance(call.arguments, dict):
        keywords = ", ".join(f"{key}={value!r}" for key, value in call.arguments.items())
        return f"print({name}({keywords}))"
    return f"print({name}({value!r}))"


def rejected_calls(failed_generation: str) -> list[Json]:
    """Return the call in a reply that Groq rejected, as a list of one, or an empty list if it has none."""
    call = json_object(failed_generation)
    if call:
        return [call]
    match = _CALL_WITH_BARE_CODE.fullmatch(failed_generation)
    if match:
        return [{"name": match[1], "arguments": match[2]}]
    return []


def json_object(text: str) -> Json | None:
    """Return the JSON object that the text is, or None if it is anything else."""
    try:
        value = json.loads(text, strict=False)  # models leave real line breaks in a string of code
    except (ValueError, RecursionError):
        return None
    if isinstance(value, dict):
        return value
    return None


def object_at(text: str, start: int) -> Json | None:
    """Return the object that begins at a place in the text, as JSON or as a Python dict, or else None."""
    value = None
    try:
        value, _ = json.JSONDecoder(strict=False).raw_decode(text, start)
    except (ValueError, RecursionError):
        # Small models write their calls with single quotes.
        with contextlib.suppress(SyntaxError, ValueError, TypeError, MemoryError, RecursionError):
            value = ast.literal_eval(text[start : text.rfind("}") + 1])
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        return value
    return None


def _read_call(tool_call: Any, default_id: str) -> NativeCall | None:
    """Read a call in OpenAI's or LangChain's shape, or return None. Arguments that are JSON are parsed."""
    if not isinstance(tool_call, dict):
        return None
    function = tool_call.get("function", tool_call)
    if not isinstance(function, dict):
        return None
    name = function.get("name") or function.get("action")
    keys = [key for key in ("arguments", "parameters", "action_input") if key in function]
    if not isinstance(name, str) or not keys:
        return None
    # gpt-oss can leave its own markup in a name, as in functions.read<|channel|>commentary.
    name, _, _ = name.partition("<|")
    name = name.strip().removeprefix("functions.")

    arguments = function[keys[0]]
    if arguments in (None, ""):  # what servers send for a tool with no parameters
        arguments = {}
    if isinstance(arguments, str) and json_object(arguments) is not None:
        arguments = json_object(arguments)
    return NativeCall(str(tool_call.get("id") or default_id), name, arguments)


def _main_argument(arguments: Any) -> Any:
    """Return the argument `code`, or else the first one, or None if there is none."""
    if not isinstance(arguments, dict):
        return arguments
    first = next(iter(arguments.values()), None)
    return arguments.get("code", first)


def _unwrapped(code: str) -> str:
    """Return code without a fence or an indentation around all of it. Working code is left alone."""
    if is_python(code):
        return code.strip()
    block = first_block(code)
    if block and not code[: block.start].strip():
        return block.code
    return textwrap.dedent(code).strip()


def _code_for_gpt_oss(call: NativeCall) -> str:
    write_code = gpt_oss.BUILT_IN_TOOLS[call.name]
    try:
        return write_code(call.arguments)
    except (LookupError, TypeError, ValueError, AttributeError):
        advice = render("no_such_call", name=call.name)
        return f"raise ValueError({advice!r})"
