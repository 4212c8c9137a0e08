"""Follows a page of docs/guides as its reader would, and returns the page with the output that it really gives.

What is done with a fenced block depends on the words after its backticks:

    console               Each `$ gaia-agent ...` or `$ python ...` is run in this process. Its output follows.
    LANGUAGE save=PATH    The block is saved as that file.
    LANGUAGE add=PATH     The block is added to the end of that file.
    LANGUAGE remove=PATH  The block is taken out of that file.
    LANGUAGE shows=PATH   The block is what that file must hold.

Any other block is left alone. A line `...` in an output stands for lines that are left out.

To write the real output into the guides, run: pytest tests/guides --rewrite-guides
"""

import contextlib
import difflib
import io
import os
import re
import runpy
import shlex
import sys
from pathlib import Path
from unittest import mock

import cli
from agent.runtime import my_agent

LEFT_OUT = "..."

BLOCK = re.compile(r"(?ms)^```(?P<language>\w+)(?: (?P<action>\w+)=(?P<path>\S+))?\n(?P<text>.*?)^```$")
"""A fenced block, such as one that starts with ```python save=my_agent.py"""

COMMAND = re.compile(r"(?ms)^\$ (?P<line>[^\n]*)\n(?P<output>.*?)(?=^\$ |\Z)")
"""A command in a console block, with all that stands before the next."""

NOT_FOR_EVERY_SHELL = re.compile(r"""[$`\\%!]|^(?:[^"]|"[^"]*")*?[',;&|<>*?(){}@]""")
"""What sh, PowerShell and cmd do not read alike: $ anywhere, for example, or a comma outside double quotes."""

VARYING = {
    "a date or a time": r"\d{4}-\d\d-\d\dT\S+|(?<=on `)\d{4}-\d\d-\d\d",
    "a question's folder": r"\d{8}-\d{6}-[0-9a-f]{8}",
    "a duration": r"[\d.]+ s\b|\d:\d\d:\d\d",
    "a row of durations": r"(?<=^Seconds) .*|(?<=^latency seconds) .*",
    "a run's seconds in a sweep's table": r"(?<=[a-z]) [\d.]+(?= [\d,]+ [\d,]+ [\d.]+ unknown)",
    "the same in Markdown": r"\| [\d.]+(?= \| [\d,]+ \| [\d,]+ \| [\d.]+ \|)",
    "the version": r"\d+\.\d+\.\d+(?:\+\S+)?",
    "the progress bar, which is ASCII in some consoles": r"^[━-]{20,}",
    "this machine's sandbox": r"Sandbox: .*",
    "the size of the clone": r"\d+ files \([\d.]+ MB\)",
    "the Hub, or its stand-in": r"http://127\.0\.0\.1:\d+|https://huggingface\.co",
}
"""What differs from one run or machine to the next. A line is not rewritten for that alone."""


def masked(line):
    line = " ".join(line.replace("\\", "/").split())
    return re.sub("|".join(VARYING.values()), "*", line)


def corrected(shown, printed):
    """Return the output that a page shows, changed as little as will make it true."""
    shown_lines = shown.splitlines()
    printed_lines = [line.rstrip() for line in printed.splitlines()]
    if _is_true(shown_lines, printed_lines):
        return shown
    matcher = difflib.SequenceMatcher(
        None, [masked(line) for line in shown_lines], [masked(line) for line in printed_lines], autojunk=False
    )
    lines = []
    for kind, start, end, printed_start, printed_end in matcher.get_opcodes():
        if kind == "equal" or shown_lines[start:end] == [LEFT_OUT]:
            lines += shown_lines[start:end]
        else:
            lines += printed_lines[printed_start:printed_end]
    return "".join(f"{line}\n" for line in lines)


def _is_true(shown_lines, printed_lines):
    pattern = ""
    for line in shown_lines:
        pattern += r"(?:.*\n)*" if line == LEFT_OUT else re.escape(f"{masked(line)}\n")
    return re.fullmatch(pattern, "".join(f"{masked(line)}\n" for line in printed_lines))


class Follower:
    """Works in the current folder. `pasted` gives the text that a reader puts in place of each placeholder."""

    def __init__(self, pasted):
        self._pasted = pasted

    def follow(self, page):
        return BLOCK.sub(self._follow_block, page)

    def _follow_block(self, block):
        text = block["text"]
        if block["language"] == "console":
            text = COMMAND.sub(self._follow_command, text)
        elif block["action"] == "shows":
            text = corrected(text, Path(block["path"]).read_text(encoding="utf-8"))
        elif block["action"]:
            self._edit(Path(block["path"]), block["action"], text)
        opening, _, _ = block[0].partition("\n")
        return f"{opening}\n{text}```"

    def _edit(self, path, action, text):
        for placeholder, value in self._pasted.items():
            text = text.replace(placeholder, value)
        if action == "add":
            text = path.read_text(encoding="utf-8") + text
        elif action == "remove":
            text = path.read_text(encoding="utf-8").replace(text, "")
        else:
            assert action == "save"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")

    def _follow_command(self, command):
        line = command["line"]
        assert not NOT_FOR_EVERY_SHELL.search(line), f"Not every shell reads this alike: {line}"
        status, printed = self.run(*shlex.split(line))
        assert status == 0, f"{line} failed:\n{printed}"
        return f"$ {line}\n{corrected(command['output'], printed)}"

    def run(self, program, *arguments):
        """Return a command's exit status, and all that it printed."""
        screen = io.StringIO()
        with _as_a_new_process(screen):
            status = {"gaia-agent": cli.main, "python": _python}[program](arguments)
        return status, screen.getvalue()


def _python(arguments):
    if arguments[0] == "-m":
        sys.argv = list(arguments[1:])
        runpy.run_module(arguments[1], run_name="__main__")
    else:
        sys.argv = list(arguments)
        sys.path.insert(0, str(Path.cwd()))
        runpy.run_path(arguments[0], run_name="__main__")
    return 0


class _Keyboard(io.StringIO):
    """Answers y to every question, which shows on the screen as it does in a terminal."""

    def readline(self):
        print("y")
        return "y\n"


@contextlib.contextmanager
def _as_a_new_process(screen):
    """Print on this screen, and afterwards forget the reader's files, which the next block may change."""
    own = {
        "stdout": screen,
        "stderr": screen,
        "stdin": _Keyboard(),
        "argv": ["gaia-agent"],
        "path": list(sys.path),
    }
    with mock.patch.dict(os.environ), mock.patch.multiple(sys, dont_write_bytecode=True, **own):
        try:
            yield
        finally:
            my_agent._run_file.cache_clear()
            sys.path_importer_cache.pop(str(Path.cwd()), None)
            for file in Path().glob("my_*.py"):  # the guides name every module that they import so
                sys.modules.pop(file.stem, None)
