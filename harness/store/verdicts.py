"""Keeps a run's verdicts, and puts them on its rows. scorers.py makes them."""

import contextlib
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from agent.task import Usage
from harness.store import jsonl
from harness.store.records import CORRECTION, RULES, Row, Rule, Verdict, rule_of, timestamp


def verdict_on(row: Row, scorer: str, correct: bool, **other_fields: Any) -> Verdict:
    """Return a verdict on the row's answer."""
    return Verdict(
        task_id=row.task_id,
        prediction=row.prediction,
        references=row.references,
        scorer=scorer,
        correct=correct,
        **other_fields,
    )


class _VerdictKey(NamedTuple):
    """An answer, its references, and who scored it. A later verdict replaces one with the same key."""

    task_id: str
    prediction: str
    references: tuple[str, ...]
    scorer: str
    judge: str | None


class Verdicts:
    """How one repeat is scored, and its verdicts so far.

    A verdict belongs to one answer and its references. It no longer applies once either changes.
    """

    def __init__(self, path: Path, info: dict[str, Any] | None) -> None:
        """Read the verdicts in `path`. `info` is the repeat's run.json, or None if it has not begun."""
        self.scorer = ""
        """`gaia`, `course`, `judge`, or the name of the user's function."""
        self.judge: str | None = None
        """The judge's model."""
        self.rule: Rule | None = None
        """The scorer if that is a rule, and otherwise the source's rule."""
        if info:
            self.rule = rule_of(info["source"])
            self.scorer = str(info["scorer"] or self.rule)
            self.judge = str(info["judge"] or "") or None
        if self.scorer in RULES:
            self.rule = self.scorer

        self.judge_usage = Usage()
        """What all requests to a judge have used, whether or not their verdicts still apply."""
        self._path = path
        self._by_key: dict[_VerdictKey, Verdict] = {}
        for line in jsonl.read(path):
            with contextlib.suppress(ValidationError):
                self._remember(Verdict.model_validate(line))

    def apply(self, row: Row) -> Row:
        """Return the row as the run scores it. A correction wins over the scorer."""
        rule = self.rule or row.rule
        scorer = None
        if self.scorer and self.scorer not in RULES:
            scorer = self.scorer
        verdict = None
        if self._by_key:
            verdict = self._find(row, CORRECTION, None) or self._find(row, self.scorer, self.judge)
        if row.rule == rule and row.scorer == scorer and row.verdict == verdict:
            return row  # a copy is slow, and a report may ask about ten thousand rows
        return row.model_copy(update={"rule": rule, "scorer": scorer, "verdict": verdict})

    def add(self, verdict: Verdict) -> None:
        """Save a new verdict."""
        jsonl.append(self._path, {"time": timestamp(), **verdict.model_dump()})
        self._remember(verdict)

    def _find(self, row: Row, scorer: str, judge: str | None) -> Verdict | None:
        return self._by_key.get(_VerdictKey(row.task_id, row.prediction, row.references, scorer, judge))

    def _remember(self, verdict: Verdict) -> None:
        key = _VerdictKey(
            verdict.task_id, verdict.prediction, verdict.references, verdict.scorer, verdict.model
        )
        self._by_key[key] = verdict
        if verdict.input_tokens:
            self.judge_usage += verdict.usage
