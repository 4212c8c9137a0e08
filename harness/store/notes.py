"""Writes the files in a task's folder that are for people to read."""

import contextlib
import json
import re
from pathlib import Path

from agent.task import Result
from common import FileInUse, write_whole


def write_readable(folder: Path, result: Result) -> None:
    """Write plan.md, notes.md and evidence.json for a task's latest attempt."""
    plan = _verbatim(result.plan) or "No plan was made. STAGES_ON=plan asks for one."
    sections = {
        "Answer": result.answer,
        "Why there is no answer": result.error,
        "Stop reason": result.stop_reason,
        "Doubts": "\n".join(result.doubts),
        "Last thought": result.note,
        "Tool calls that succeeded": "\n".join(result.evidence),
    }
    notes = [f"## {title}\n\n{_verbatim(text)}" for title, text in sections.items() if text]
    files = {
        "plan.md": f"# Plan\n\n{plan}",
        "notes.md": "\n\n".join(["# Notes", *notes]),
        "evidence.json": json.dumps(result.evidence, ensure_ascii=False, indent=2),
    }
    for name, text in files.items():
        with contextlib.suppress(FileInUse):  # it only repeats the row and notes.json
            write_whole(folder / name, f"{text}\n".encode(errors="backslashreplace"))


def _verbatim(text: str) -> str:
    """Return text in a Markdown fence that it cannot close, so that no viewer loads its links or images."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}" if text else ""
