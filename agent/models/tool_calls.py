"""Reads a model's tool calls: as calls to declared tools, or else as the Python that does the same here."""

import json
import re
from typing import Any

from agent.models import gpt_oss
from agent.models.messages import Json
from agent.runtime.prompts import render
from agent.task import NativeCall

_CODE_TOOLS = re.compile(r"python.*|code.*|exec.*|run.*|tool_code|assistant")
"""The names that models make up for a tool that runs code."""
_CALL_WITH_BARE_CODE = re.compile(r'\s*\{"name": ?"([\w.]+)", ?"arguments": ?(.*)\}\s*', re.DOTALL)
"""A call whose arguments are code, where JSON should be."""


def native_calls(tool_calls: list[Any]) -> tuple[NativeCall, ...]:
    """Return a completion's calls in one shape. One that came with no id gets its number in the reply."""
    calls = []
    for number, tool_call in enumerate(tool_calls, start=1):
        call = _read_call(tool_call, default_id=f"call_{number}")
        if call is None:
            continue
        arguments = call.arguments
        if arguments in (None, "", "{}"):  # what servers send for a tool with no parameters
            arguments = {}
        calls.append(NativeCall(call.id, call.name, arguments))
    return tuple(calls)


def as_code(tool_call: Any) -> str | None:
    """Return the Python that does what a tool call asks, or None if it is not a call."""
    call = _read_call(tool_call)
    if call is None:
        return None
    if call.name in gpt_oss.BUILT_IN_TOOLS and isinstance(call.arguments, dict):
        write_code = gpt_oss.BUILT_IN_TOOLS[call.name]
        try:
            return write_code(call.arguments)
        except (LookupError, TypeError, ValueError, AttributeError):
            advice = render("no_such_call", name=call.name)
            return f"raise ValueError({advice!r})"
    _, _, name = call.name.rpartition(".")
    if not name.isidentifier():
        return None
    if isinstance(call.arguments, dict):
        return _code_with_keywords(name, call.arguments)
    return _code_with_one_value(name, call.arguments)


def rejected_calls(failed_generation: str) -> list[Json]:
    """Return the call in a reply that Groq rejected, as a list of one, or an empty list if it has none."""
    call = _json_object(failed_generation)
    if call:
        return [call]
    match = _CALL_WITH_BARE_CODE.fullmatch(failed_generation)
    if match:
        return [{"name": match[1], "arguments": match[2]}]
    return []


def _read_call(tool_call: Any, default_id: str = "") -> NativeCall | None:
    """Read a call in OpenAI's or LangChain's shape, or return None. Arguments that are JSON are parsed."""
    if not isinstance(tool_call, dict):
        return None
    function = tool_call.get("function", tool_call)
    if not isinstance(function, dict):
        return None
    name = _first_present(function, "name", "action")
    if not isinstance(name, str):
        return None
    # gpt-oss can leave its own markup in a name, as in functions.read<|channel|>commentary.
    name, _, _ = name.partition("<|")
    name = name.strip().removeprefix("functions.")

    arguments = _first_present(function, "arguments", "parameters", "action_input")
    if isinstance(arguments, str):
        arguments = _json_object(arguments) or arguments
    return NativeCall(str(tool_call.get("id") or default_id), name, arguments)


def _first_present(fields: Json, *names: str) -> Any:
    for name in names:
        if name in fields:
            return fields[name]
    return None


def _code_with_keywords(name: str, arguments: Json) -> str | None:
    values = list(arguments.values())
    if not values or values[0] is None:
        return None
    if name == "final_answer":
        return f"final_answer({values[0]!r})"
    if _CODE_TOOLS.fullmatch(name) and isinstance(values[0], str):
        return str(arguments.get("code", values[0]))
    keywords = ", ".join(f"{key}={value!r}" for key, value in arguments.items())
    return f"print({name}({keywords}))"


def _code_with_one_value(name: str, value: Any) -> str | None:
    if value is None:
        return None
    if name == "final_answer":
        return f"final_answer({value!r})"
    if _CODE_TOOLS.fullmatch(name) and isinstance(value, str):
        return value
    return f"print({name}({value!r}))"


def _json_object(text: str) -> Json | None:
    """Return the JSON object that the text is, or None if it is anything else."""
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return None
    if isinstance(value, dict):
        return value
    return None
