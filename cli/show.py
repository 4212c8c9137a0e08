"""The command show. All text is printed as rich's Text, in which a model's words cannot act as markup."""

import math
import textwrap
from argparse import Namespace

from rich.console import Console
from rich.syntax import Syntax
from rich.table import Table
from rich.text import Text

from cli.text import plain
from harness.reports import summarize
from harness.reports.formatting import aligned, shortened
from harness.reports.text import cautions, headline, task_facts
from harness.store.run_folder import RunFolder
from harness.store.task_record import TaskRecord, find_task_id, list_records
from harness.transcript import Passage, transcript
from settings import Settings

_MAX_PASSAGE_CHARS = 4000
_MAX_ANSWER_CHARS = 40
_COLUMNS = ("Task", "Repeat", "Verdict", "Failure", "Answer", "Reference", "Doubts")
_VERDICT_STYLES = {"right": "green", "wrong": "red", "failed": "red", "unscored": "", "not run": "dim"}
_PASSAGE_STYLES = {
    "step": "bold cyan",
    "reply": "magenta",
    "call": "blue",
    "output": "dim",
    "note": "yellow",
    "problem": "red",
}


def show(arguments: Namespace, settings: Settings) -> int:
    """Print a table of a run's tasks, or the steps of the one task that is named."""
    folder = RunFolder(arguments.folder)
    records = list_records(folder)
    has_repeats = any(record.repeat > 1 for record in records)
    console = Console()
    if arguments.task is None:
        _print_table(console, records, has_repeats)
        _print_score(console, folder)
        return 0

    task_id = find_task_id(folder, arguments.task)
    for record in records:
        if record.task.task_id == task_id:
            _print_task(console, record, has_repeats, arguments.full)
    return 0


def _print_table(console: Console, records: list[TaskRecord], has_repeats: bool) -> None:
    """Print a table that fits the terminal, or when piped, one whole line for each task."""
    columns = list(_COLUMNS)
    if not has_repeats:
        columns.remove("Repeat")
    lines = [_table_line(record, columns) for record in records]
    if not console.is_terminal:
        print(aligned([columns, *lines]))
        return

    table = Table(box=None, pad_edge=False)
    for column in columns:
        table.add_column(column, overflow="fold")
    for record, line in zip(records, lines, strict=True):
        cells = [Text(cell) for cell in line]
        cells[columns.index("Verdict")].stylize(_VERDICT_STYLES[record.verdict])
        table.add_row(*cells)
    console.print(table)


def _table_line(record: TaskRecord, columns: list[str]) -> list[str]:
    """Return a task's cell in each of the columns, without line breaks or control characters."""
    cells = {
        "Task": record.task.task_id,
        "Repeat": str(record.repeat),
        "Verdict": record.verdict,
        "Failure": record.failure,
        "Reference": shortened(" or ".join(record.references), _MAX_ANSWER_CHARS),
    }
    if record.corrected:
        cells["Verdict"] += " (corrected)"
    if record.row:
        cells["Answer"] = shortened(record.row.prediction, _MAX_ANSWER_CHARS)
        cells["Doubts"] = "; ".join(record.row.doubts)

    line = []
    for column in columns:
        words = plain(cells.get(column, "")).split()
        line.append(" ".join(words))
    return line


def _print_score(console: Console, folder: RunFolder) -> None:
    summary = summarize(folder)
    _say(console, f"\n{headline(summary)}", "bold")
    for label, caution in cautions(summary).items():
        _say(console, f"{label}: {caution}", "yellow")


def _print_task(console: Console, record: TaskRecord, has_repeats: bool, is_full: bool) -> None:
    """Print one task in one repeat: its question, its steps and its verdict."""
    title = f"Task {record.task.task_id}"
    if has_repeats:
        title += f", repeat {record.repeat}"
    _say(console, title, "bold underline")
    _say(console, record.task.question, "bold")

    max_chars = math.inf if is_full else _MAX_PASSAGE_CHARS
    passages = transcript(record.events(), max_chars)
    for passage in passages:
        _print_passage(console, passage, with_reasoning=is_full)
    if not is_full and any(passage.reasoning for passage in passages):
        _say(console, "\nAdd --full to see the model's reasoning.", "dim")

    verdict = f"Verdict: {record.verdict}"
    if record.failure:
        verdict += f" ({record.failure})"
    _say(console, f"\n{verdict}", _VERDICT_STYLES[record.verdict])
    fact_lines = [f"{label}: {fact}\n" for label, fact in task_facts(record).items()]
    _say(console, "".join(fact_lines))


def _print_passage(console: Console, passage: Passage, with_reasoning: bool) -> None:
    title = passage.title
    if passage.agent != "main":
        title = f"{passage.agent}: {title}"
    if passage.kind in ("step", "reply"):
        title = f"\n{title}"
    _say(console, title, _PASSAGE_STYLES[passage.kind])

    if passage.reasoning and with_reasoning:
        _say(console, textwrap.indent(f"Reasoning: {passage.reasoning}", "  | "), "dim italic")
    if passage.text:
        style = "dim" if passage.kind == "output" else ""
        _say(console, textwrap.indent(passage.text, "  "), style)
    if passage.code:
        code = plain(textwrap.indent(passage.code, "    "))
        highlighter = Syntax("", "python", theme="ansi_dark")
        console.print(highlighter.highlight(code), end="", soft_wrap=True)


def _say(console: Console, text: str, style: str = "") -> None:
    printable = plain(text.replace("\r\n", "\n"))
    console.print(Text(printable, style), soft_wrap=True)
