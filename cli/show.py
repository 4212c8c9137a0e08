"""The command show. All text is printed as rich's Text, in which a model's words cannot act as markup."""

import math
import textwrap
from argparse import Namespace

from rich.console import Console
from rich.syntax import Syntax
from rich.table import Table
from rich.text import Text

from cli.text import plain
from harness import listing
from harness.listing import Entry
from harness.reports import summarize
from harness.reports import text as report_text
from harness.store.run_folder import RunFolder
from harness.transcript import Passage, transcript
from settings import Settings

_MAX_CHARS = 4000
_ANSWER_CHARS = 40
_STYLES = {
    **{"right": "green", "wrong": "red", "failed": "red", "not run": "dim"},
    **{"step": "bold cyan", "reply": "magenta", "call": "blue", "note": "yellow", "problem": "red"},
    "output": "dim",
}


def show(arguments: Namespace, settings: Settings) -> int:
    folder, console = RunFolder(arguments.folder), Console()
    entries = listing.entries(folder)
    repeated = any(entry.repeat > 1 for entry in entries)
    if arguments.task is None:
        _print_tasks(console, entries, repeated)
        summary = summarize(folder)
        _say(console, f"\n{report_text.headline(summary)}", "bold")
        for label, caution in report_text.cautions(summary).items():
            _say(console, f"{label}: {caution}", "yellow")
        return 0
    for entry in listing.of_task(entries, arguments.task):
        repeat = f", repeat {entry.repeat}" if repeated else ""
        _say(console, f"Task {entry.task.task_id}{repeat}", "bold underline")
        _say(console, entry.task.question, "bold")
        for passage in transcript(entry.events(), math.inf if arguments.full else _MAX_CHARS):
            _print_passage(console, passage)
        failure = f" ({entry.failure})" if entry.failure else ""
        _say(console, f"\nVerdict: {entry.verdict}{failure}", _STYLES.get(entry.verdict, ""))
        _say(console, "".join(f"{label}: {text}\n" for label, text in entry.facts().items()))
    return 0


def _print_tasks(console: Console, entries: list[Entry], repeated: bool) -> None:
    """Print a table that fits the terminal, or when piped, one whole line for each task."""
    lines = [["Task", *["Repeat"] * repeated, "Verdict", "Failure", "Answer", "Reference", "Doubts"]]
    for entry in entries:
        answer, doubts = (entry.row.prediction, entry.row.doubts) if entry.row else ("", ())
        verdict = f"{entry.verdict} (corrected)" if entry.corrected else entry.verdict
        cells = [entry.task.task_id, *[str(entry.repeat)] * repeated, verdict, entry.failure]
        cells += [_short(answer), _short(" or ".join(entry.references)), "; ".join(doubts)]
        lines.append([" ".join(plain(cell).split()) for cell in cells])
    if not console.is_terminal:
        print(report_text.aligned(lines))
        return
    table = Table(box=None, pad_edge=False)
    for title in lines[0]:
        table.add_column(title, overflow="fold")
    for entry, cells in zip(entries, lines[1:], strict=True):
        texts = list(map(Text, cells))
        texts[lines[0].index("Verdict")].stylize(_STYLES.get(entry.verdict, ""))
        table.add_row(*texts)
    console.print(table)


def _print_passage(console: Console, passage: Passage) -> None:
    gap = "\n" if passage.kind in ("step", "reply") else ""
    who = "" if passage.agent == "main" else f"{passage.agent}: "
    _say(console, f"{gap}{who}{passage.title}", _STYLES[passage.kind])
    if passage.text:
        _say(console, textwrap.indent(passage.text, "  "), "dim" if passage.kind == "output" else "")
    if passage.code:
        code = plain(textwrap.indent(passage.code, "    "))
        console.print(Syntax("", "python", theme="ansi_dark").highlight(code), end="", soft_wrap=True)


def _say(console: Console, text: str, style: str = "") -> None:
    console.print(Text(plain(text.replace("\r\n", "\n")), style), soft_wrap=True)


def _short(text: str) -> str:
    return text if len(text) <= _ANSWER_CHARS else f"{text[: _ANSWER_CHARS - 1]}…"
