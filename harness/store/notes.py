"""Writes the files in a task's folder that are for people to read."""

import contextlib
import json
import re
from pathlib import Path

from agent.task import Result
from common import FileInUse, write_whole

_BACKTICKS = re.compile("`+")


def write_readable(folder: Path, result: Result) -> None:
    """Write plan.md, notes.md and evidence.json for a task's latest attempt."""
    files = {
        "plan.md": _plan_page(result),
        "notes.md": _notes_page(result),
        "evidence.json": json.dumps(result.evidence, ensure_ascii=False, indent=2),
    }
    for name, text in files.items():
        with contextlib.suppress(FileInUse):  # it only repeats the row and notes.json
            write_whole(folder / name, f"{text}\n".encode(errors="backslashreplace"))


def _plan_page(result: Result) -> str:
    if not result.plan:
        return "# Plan\n\nNo plan was made. STAGES_ON=plan asks for one."
    return f"# Plan\n\n{_verbatim(result.plan)}"


def _notes_page(result: Result) -> str:
    sections = {
        "Answer": result.answer,
        "Why there is no answer": result.error,
        "Stop reason": result.stop_reason,
        "Doubts": "\n".join(result.doubts),
        "Last thought": result.note,
        "Tool calls that succeeded": "\n".join(result.evidence),
    }
    paragraphs = ["# Notes"]
    for title, text in sections.items():
        if text:
            paragraphs += [f"## {title}", _verbatim(text)]
    return "\n\n".join(paragraphs)


def _verbatim(text: str) -> str:
    """Return text in a Markdown fence that it cannot close, so that no viewer loads its links or images."""
    longest_inside = max(map(len, _BACKTICKS.findall(text)), default=0)
    fence = "`" * max(3, longest_inside + 1)
    return f"{fence}text\n{text}\n{fence}"
