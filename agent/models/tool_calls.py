"""Writes a model's tool call as the Python that does the same here. That covers gpt-oss's built-in tools."""

import json
import re
import shlex
from collections.abc import Callable
from typing import Any

from agent.runtime.prompts import render

Json = dict[str, Any]
_CODE_TOOLS = re.compile(r"python.*|code.*|exec.*|run.*|tool_code|assistant")
_PYTHON_HEREDOC = re.compile(r"(?s)\s*python3? (?:- ?)?<< ?['\"]?(\w+)['\"]?\n(.*)\n\1\s*")


def as_code(call: Any) -> str | None:
    """Return the Python for a call in OpenAI's or LangChain's shape, or None if it is not a call."""
    call = call.get("function", call) if isinstance(call, dict) else None
    if not isinstance(call, dict) or not isinstance(name := call.get("name", call.get("action")), str):
        return None
    given = call.get("arguments", call.get("parameters", call.get("action_input")))
    arguments = (json_object(given) or given) if isinstance(given, str) else given
    full_name = name.split("<|")[0].strip().removeprefix("functions.")
    if full_name in _BUILT_IN and isinstance(arguments, dict):
        try:
            return _BUILT_IN[full_name](arguments)
        except (LookupError, TypeError, ValueError, AttributeError):
            return f"raise ValueError({render('no_such_call', name=full_name)!r})"
    name = full_name.split(".")[-1]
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


def json_object(text: str) -> Json | None:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


# gpt-oss's browser remembers its last search and its open page. Here the variables `hits` and `url` do.


def _search(arguments: Json) -> str:
    return f"hits = web_search({arguments.get('query') or arguments['q']!r})\nprint(hits)"


def _open(arguments: Json) -> str:
    line = int(arguments.get("loc") or arguments.get("lineno") or 0)
    text = f"''.join(read(url).splitlines(True)[{line}:])" if line > 0 else "read(url)"
    return f"{_choose_page(arguments)}\nprint({text})"


def _find(arguments: Json) -> str:
    return f"{_choose_page(arguments)}\nprint(read(url, find={arguments['pattern']!r}))"


def _choose_page(arguments: Json) -> str:
    """Return code that sets `url` to an address or to a numbered hit. With neither, the open page stays."""
    page = next((str(arguments[key]) for key in ("url", "id", "ref_id") if key in arguments), "-1")
    advice = render("no_open_page")
    if page == "-1":
        return f"assert 'url' in globals(), {advice!r}"
    if not page.isdecimal():
        return f"url = {page!r}"
    return (
        f"assert 'hits' in globals(), {advice!r}\n"
        f"url = [line.split()[0] for line in hits.splitlines() if line.startswith('http')]"
        f"[{max(int(page) - 1, 0)}]"
    )


def _web_run(arguments: Json) -> str:
    """`web.run` holds lists of searches, pages to open and words to find."""
    actions = {"search_query": _search, "open": _open, "find": _find}
    steps = [write(each) for key, write in actions.items() for each in arguments.get(key) or ()]
    return "\n".join(steps) or _search(arguments)


def _container_exec(arguments: Json) -> str:
    """Python runs as a step, where it has the tools and the variables. Any other command is a process."""
    match command := arguments.get("cmd") or arguments["command"]:
        case ["bash" | "sh", "-c" | "-lc", str(script)] | str(script):
            if heredoc := _PYTHON_HEREDOC.fullmatch(script):
                return heredoc[2]
            command = shlex.join(["bash", "-c", script]) if isinstance(command, list) else script
        case ["python" | "python3", "-c", str(code)]:
            return code
        case _:
            command = shlex.join(command)
    return f"import subprocess\nprint(subprocess.getoutput({command!r}))"


_BUILT_IN: dict[str, Callable[[Json], str]] = {
    "browser.search": _search,
    "browser.open": _open,
    "browser.find": _find,
    "web.run": _web_run,
    "container.exec": _container_exec,
}
