"""The composite score: partial credit from 0 to 1 for one task. docs/agentbeats.md explains it."""

import math
import re
import statistics
from collections.abc import Iterable
from dataclasses import asdict, dataclass

from agent.runtime.events import Event
from harness.store.records import Row

WEIGHTS = {"match": 0.7, "execution": 0.1, "format": 0.1, "verification": 0.1}
NUMERIC, PARTIAL = 0.9, 0.5
TOLERANCE = 1e-6
_EXTRA_WORDS = 3
_HEDGES = {"no", "not", "never", "nor", "neither", "or", "and", "but", "except", "maybe", "t"}


@dataclass(frozen=True)
class Composite:
    match: float = 0
    execution: float = 0
    format: float = 0
    verification: float = 0

    @property
    def score(self) -> float:
        return round(sum(WEIGHTS[name] * value for name, value in asdict(self).items()), 4)


def composite(row: Row, events: Iterable[Event]) -> Composite | None:
    """Return the parts of a task's composite score, or None without a reference. No answer scores 0."""
    if row.reference_answer is None:
        return None
    if not row.prediction:
        return Composite()
    checks = [check for event in events if event["attempt"] == row.attempt and (check := check_in(event))]
    calls = [passed for kind, passed in checks if kind == "tool"]
    verdicts = [passed for kind, passed in checks if kind == "verify"]
    near = (_near_match(row.prediction, truth) for truth in row.references)
    match = 1.0 if row.correct_by(row.rule) else max(near)
    return Composite(
        match=match,
        execution=(statistics.fmean(calls) if calls else 1.0) * (1.0 if row.stop_reason == "final" else 0.5),
        format=1.0 if row.raw_answer.strip() == row.prediction else 0.5,
        verification=float(match >= NUMERIC and verdicts[-1:] == [True]),
    )


def with_composite(row: Row, events: Iterable[Event]) -> Row:
    parts = composite(row, events)
    return row.model_copy(update={"composite": parts.score if parts else None})


def check_in(event: Event) -> tuple[str, bool] | None:
    """Return ("tool" or "verify", whether it passed) for a tool call or a self-check, otherwise None."""
    match event:
        case {"type": "tool"}:
            return "tool", not event.get("error")
        case {"type": "verify", "passed": bool(passed)}:
            return "verify", passed
        case {"type": "review"}:
            return "verify", not event.get("objections")
        case {"type": "progress", "check": str(kind), "passed": bool(passed)}:  # a remote agent's own report
            return kind, passed
    return None


def _near_match(answer: str, truth: str) -> float:
    """Return partial credit for a wrong answer: a close number, most of a list, or a few extra words."""
    if (wanted := _number(truth)) is not None:
        given = _number(answer)
        return NUMERIC * (given is not None and math.isclose(given, wanted, rel_tol=TOLERANCE))
    items, wanted_items = ([_words(item) for item in re.split("[,;]", text)] for text in (answer, truth))
    if len(items) != len(wanted_items):
        return 0
    if len(items) > 1:
        share = statistics.fmean(a == b for a, b in zip(items, wanted_items, strict=True))
        return PARTIAL * share * (share > 0.5)
    return PARTIAL * _contains_reference(items[0], wanted_items[0])


def _contains_reference(words: list[str], wanted: list[str]) -> bool:
    """Return whether the whole reference is there, with at most a few words that do not hedge or deny it."""
    for start in range(len(words)):
        if wanted and words[start : start + len(wanted)] == wanted:
            extra = words[:start] + words[start + len(wanted) :]
            return len(extra) <= _EXTRA_WORDS and all(w.isalpha() and w not in _HEDGES for w in extra)
    return False


def _words(text: str) -> list[str]:
    return re.findall(r"-?\d+(?:\.\d+)?|[^\W\d]+|[/|]", text.casefold())


def _number(text: str) -> float | None:
    plain = re.fullmatch(r"(?i)[-+]?(?:\d++\.?\d*|\.\d+)(?:e[-+]?\d{1,2})?", text.strip())
    return float(plain[0]) if plain else None
