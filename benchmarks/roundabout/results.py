"""The file of results, with a line of JSON for each question, and its summary."""

import json
from pathlib import Path
from typing import Any

from benchmarks.roundabout.questions import LEVELS
from harness.reports.stats import Score

Row = dict[str, Any]


def load(file: Path) -> dict[str, Row]:
    """Return the rows by their question's id. A line that a crash cut short is left out."""
    rows = {}
    if file.exists():
        for line in file.read_text("utf-8").splitlines():
            try:
                row = json.loads(line)
            except ValueError:
                continue
            rows[row["id"]] = row
    return rows


def append(file: Path, row: Row) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("a", encoding="utf-8") as lines:
        lines.write(f"\n{json.dumps(row)}")  # the line break comes first, in case the last line was cut short


def one_line(row: Row) -> str:
    verdict = "right" if row["right"] else "WRONG"
    marks = [name for name in ("searched", "doubts") if row[name]]
    cost = f"{len(row['steps']):2} steps {row['input_tokens']:7,} tokens"
    if row["cpu_seconds"] is not None:
        cost += f" {row['cpu_seconds']:4} CPU s"
    return f"{row['id']:19} L{row['level']} {verdict} {cost}  {' '.join(marks):15} {row['answer'][:50]!r}"


def summary(rows: list[Row]) -> str:
    if not rows:
        return "No question has a result."
    lines = [f"Right: {Score.of(row['right'] for row in rows)}, with the 95% interval"]
    for level in LEVELS:
        score = Score.of(row["right"] for row in rows if row["level"] == level)
        if score:
            lines.append(f"  level {level}: {score}")

    need_search = [row for row in rows if row["needs_search"]]
    right = [row for row in rows if row["right"]]
    wrong = [row for row in rows if row["answer"] and not row["right"]]
    lines += [
        f"Input tokens: {sum(row['input_tokens'] for row in rows):,}",
        f"Steps: {sum(len(row['steps']) for row in rows)}",
        f"Searched: {_share(need_search, 'searched')} questions that need the web",
        f"Doubted: {_share(right, 'doubts')} right answers, and {_share(wrong, 'doubts')} wrong ones",
        f"No answer: {len(rows) - len(right) - len(wrong)}",
    ]
    cpu_seconds = [row["cpu_seconds"] for row in rows if row["cpu_seconds"] is not None]
    if cpu_seconds:
        lines.append(f"CPU seconds: mean {sum(cpu_seconds) / len(cpu_seconds):.0f}, most {max(cpu_seconds)}")
    return "\n".join(lines)


def _share(rows: list[Row], field: str) -> str:
    return f"{sum(bool(row[field]) for row in rows)} of {len(rows)}"
