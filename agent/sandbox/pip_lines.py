"""Turns a notebook's `!pip install x` or `%pip install x` line into Python."""

import ast
import re

_PIP_LINE = re.compile(
    r"""
    ^ (?P<indent> [ \t]*+ ) [!%]? [ \t]*+
    (?: (?: python[\d.]* | \{sys\.executable\} ) [ ]-m[ ] | uv[ ] )?    # what may come before `pip`
    pip3? [ ]+ (?P<arguments> [-a-z].* ) $
    """,
    re.MULTILINE | re.VERBOSE,
)
_BOUNDED_VERSION = re.compile(r"(?<=\s)([\w.-]+[<>]=[\w.,<>=]+)")  # as in pint>=0.2


def as_python(code: str) -> str:
    """Return the code with such lines replaced. Code that is already Python is left as it is."""
    if not _PIP_LINE.search(code):
        return code
    try:
        ast.parse(code)
    except (SyntaxError, ValueError):
        return _PIP_LINE.sub(_as_call, code)
    return code


def _as_call(line: re.Match[str]) -> str:
    arguments = _BOUNDED_VERSION.sub(r'"\1"', line["arguments"])  # or a shell would redirect at the >
    command = f"pip {arguments}"
    return f"{line['indent']}_ = __import__('os').system({command!r})"
