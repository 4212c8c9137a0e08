"""Keeps a run's verdicts, and puts them on its rows. scorers.py makes them."""

import contextlib
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from harness.store import jsonl
from harness.store.records import CORRECTION, RULES, Row, Rule, Verdict, rule_of


def verdict_on(row: Row, scorer: str, correct: bool, **more: Any) -> Verdict:
    answer: dict[str, Any] = {
        "task_id": row.task_id,
        "prediction": row.prediction,
        "references": row.references,
    }
    return Verdict(**answer, scorer=scorer, correct=correct, **more)


class Verdicts:
    """A verdict belongs to one answer and its references. It no longer applies once either changes."""

    def __init__(self, path: Path, info: dict[str, Any]) -> None:
        self._path = path
        usual = rule_of(info["source"]) if info else None
        self.scorer = str(info.get("scorer") or usual or "")
        self.judge = str(info["judge"]) if info.get("judge") else None
        self.rule: Rule | None = next((rule for rule in RULES if rule == self.scorer), usual)
        self.judge_costs: list[float | None] = []
        """The cost of each request to a judge, whether or not its verdict still applies."""
        self._known: dict[tuple[Any, ...], Verdict] = {}
        for record in jsonl.read(path):
            with contextlib.suppress(ValidationError):
                self._keep(Verdict.model_validate(record))

    def apply(self, row: Row) -> Row:
        """Return the row as the run scores it. A correction wins over the scorer."""
        answer = row.task_id, row.prediction, row.references
        now = {
            "rule": self.rule or row.rule,
            "scorer": None if self.scorer in ("", *RULES) else self.scorer,
            "verdict": self._known.get((*answer, CORRECTION, None))
            or self._known.get((*answer, self.scorer, self.judge)),
        }
        return row if all(getattr(row, name) == now[name] for name in now) else row.model_copy(update=now)

    def add(self, verdict: Verdict) -> None:
        time = datetime.now(UTC).isoformat(timespec="seconds")
        jsonl.append(self._path, {"time": time, **verdict.model_dump()})
        self._keep(verdict)

    def _keep(self, verdict: Verdict) -> None:
        key = verdict.task_id, verdict.prediction, verdict.references, verdict.scorer, verdict.model
        self._known[key] = verdict
        if verdict.input_tokens:
            self.judge_costs.append(verdict.cost)
