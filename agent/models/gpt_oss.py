"""What is particular to gpt-oss: its raw output, and the tools that it was trained with and calls unasked."""

import re
import shlex
from collections.abc import Callable

from agent.models.messages import Json
from agent.runtime.prompts import render

_RAW_OUTPUT = re.compile(r"^\s*<\|(?:start|channel)\|>|<\|end\|>\s*<\|start\|>assistant<\|channel\|>")
_RAW_MESSAGE = re.compile(
    r"""
    (?:to=(?P<recipient>[\w.]+)[ ]?)?                    # the tool that is called, here or in the header
    <\|channel\|>(?P<header>.{1,200}?)                   # analysis, commentary or final
    <\|message\|>(?P<body>.*?)
    (?=<\|(?:end|call|return|start|channel)\|>|\Z)       # up to the next mark
    """,
    re.DOTALL | re.VERBOSE,
)
_ANALYSIS_WITHOUT_MARKS = re.compile(r"^analysis.*?assistantfinal", re.DOTALL)
_PYTHON_HEREDOC = re.compile(
    r"""
    \s*python3?[ ](?:-[ ]?)?<<[ ]?['"]?(?P<end_word>\w+)['"]?\n    # python - <<'EOF'
    (?P<code>.*)\n
    (?P=end_word)\s*
    """,
    re.DOTALL | re.VERBOSE,
)
_OPEN_PAGE = "-1"
"""The id by which its browser means the page that is open already."""


def without_channels(text: str) -> tuple[str, list[Json]]:
    """Return the text and the tool calls that a reply means. Any other model's reply stays as it is.

    Some servers pass on gpt-oss's raw output, which has a channel for each of thinking, remarks and the
    final text. The first call or final text wins.
    """
    if not _RAW_OUTPUT.search(text):
        return _ANALYSIS_WITHOUT_MARKS.sub("", text), []
    remark = ""
    for message in _RAW_MESSAGE.finditer(text):
        tool_name = _recipient(message)
        if tool_name:
            return "", [{"name": tool_name, "arguments": message["body"]}]
        if message["header"].startswith("final"):
            return message["body"], []
        if message["header"].startswith("commentary"):
            remark = message["body"]
    return remark, []


def _recipient(message: re.Match[str]) -> str | None:
    in_header = re.search(r"to=([\w.]+)", message["header"])
    if in_header and not message["recipient"]:
        return in_header[1]
    return message["recipient"]


# Each function below takes a call's arguments, and returns Python that does the same with our tools.
# gpt-oss's browser remembers its last search and its open page. Here the variables `hits` and `url` do.


def _search(arguments: Json) -> str:
    query = arguments.get("query") or arguments["q"]
    return f"hits = web_search({query!r})\nprint(hits)"


def _open(arguments: Json) -> str:
    first_line = int(arguments.get("loc") or arguments.get("lineno") or 0)
    page_text = "read(url)"
    if first_line > 0:
        page_text = f"''.join(read(url).splitlines(True)[{first_line}:])"
    return f"{_choose_page(arguments)}\nprint({page_text})"


def _find(arguments: Json) -> str:
    return f"{_choose_page(arguments)}\nprint(read(url, find={arguments['pattern']!r}))"


def _choose_page(arguments: Json) -> str:
    """Return code that sets `url` to an address or to a numbered hit. With neither, the open page stays."""
    page = _page_id(arguments)
    advice = render("no_open_page")
    if page == _OPEN_PAGE:
        return f"assert 'url' in globals(), {advice!r}"
    if not page.isdecimal():
        return f"url = {page!r}"
    index = max(int(page) - 1, 0)
    return (
        f"assert 'hits' in globals(), {advice!r}\n"
        f"url = [line.split()[0] for line in hits.splitlines() if line.startswith('http')][{index}]"
    )


def _page_id(arguments: Json) -> str:
    for name in ("url", "id", "ref_id"):
        if name in arguments:
            return str(arguments[name])
    return _OPEN_PAGE


def _web_run(arguments: Json) -> str:
    """Return code for `web.run`, which holds lists of searches, pages to open and words to find."""
    writers = {"search_query": _search, "open": _open, "find": _find}
    steps = []
    for name, write_code in writers.items():
        for step_arguments in arguments.get(name) or ():
            steps.append(write_code(step_arguments))
    return "\n".join(steps) or _search(arguments)


def _container_exec(arguments: Json) -> str:
    """Return code for a shell command. Python runs as a step, where it has the tools and the variables."""
    command = arguments.get("cmd") or arguments["command"]
    match command:
        case ["python" | "python3", "-c", str(code)]:
            return code
        case ["bash" | "sh", "-c" | "-lc", str(script)]:
            return _run_script(script, command_line=shlex.join(["bash", "-c", script]))
        case str(script):
            return _run_script(script, command_line=script)
    return _run_in_shell(shlex.join(command))


def _run_script(script: str, command_line: str) -> str:
    """Return the code that a shell script feeds to Python, if that is all it does, or else run the script."""
    heredoc = _PYTHON_HEREDOC.fullmatch(script)
    if heredoc:
        return heredoc["code"]
    return _run_in_shell(command_line)


def _run_in_shell(command_line: str) -> str:
    return f"import subprocess\nprint(subprocess.getoutput({command_line!r}))"


BUILT_IN_TOOLS: dict[str, Callable[[Json], str]] = {
    "browser.search": _search,
    "browser.open": _open,
    "browser.find": _find,
    "web.run": _web_run,
    "container.exec": _container_exec,
}
"""For each of gpt-oss's own tools, the function that writes a call to it as Python."""
