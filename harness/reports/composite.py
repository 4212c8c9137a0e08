"""The composite score: partial credit from 0 to 1 for one task. docs/reference/agentbeats.md explains it."""

import math
import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from statistics import fmean

from agent.runtime.events import Event
from harness.store.records import Row

WEIGHTS = {"match": 0.7, "execution": 0.1, "format": 0.1, "verification": 0.1}
_DECIMALS = 4

_CLOSE_NUMBER_CREDIT = 0.9
_PARTIAL_MATCH_CREDIT = 0.5
_FORCED_ANSWER_CREDIT = 0.5
"""The share of `execution` that is left if a limit, and not the agent, ended the work."""
_CLEANED_ANSWER_CREDIT = 0.5
"""The `format` of an answer that had to be cleaned."""

_RELATIVE_TOLERANCE = 1e-6
_MAX_EXTRA_WORDS = 3
_HEDGES = {"no", "not", "never", "nor", "neither", "or", "and", "but", "except", "maybe", "t"}
"""Words that deny or weaken an answer. The `t` is the end of "isn't"."""
_LIST_SEPARATOR = re.compile("[,;]")
_WORD = re.compile(r"-?\d+(?:\.\d+)?|[^\W\d]+|[/|]")
"""A number, a run of letters, or a stroke between alternatives, as in `Oslo/Bergen`."""
_PLAIN_NUMBER = re.compile(r"(?i)[-+]?(?:\d++\.?\d*|\.\d+)(?:e[-+]?\d{1,2})?")
"""Such as `-12`, `.5` or `3e8`."""


@dataclass(frozen=True)
class Composite:
    """The four parts of a composite score, each from 0 to 1."""

    match: float = 0
    execution: float = 0
    format: float = 0
    verification: float = 0

    @property
    def score(self) -> float:
        """The weighted sum of the parts."""
        weighted = [WEIGHTS[name] * part for name, part in asdict(self).items()]
        return round(sum(weighted), _DECIMALS)


def composite(row: Row, events: Iterable[Event]) -> Composite | None:
    """Return the parts of a task's composite score, or None without a reference. No answer scores 0."""
    if row.reference_answer is None:
        return None
    if not row.prediction:
        return Composite()

    own_events = [event for event in events if event["attempt"] == row.attempt]
    tool_results = _results_of("tool", own_events)
    self_checks = _results_of("verify", own_events)
    last_check_passed = bool(self_checks) and self_checks[-1]
    match = _match_credit(row)
    return Composite(
        match=match,
        execution=_execution_credit(row, tool_results),
        format=_format_credit(row),
        verification=float(last_check_passed and match >= _CLOSE_NUMBER_CREDIT),
    )


def with_composite(row: Row, events: Iterable[Event]) -> Row:
    """Return the row with its `composite` filled in."""
    parts = composite(row, events)
    score = parts.score if parts else None
    return row.model_copy(update={"composite": score})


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


def _results_of(wanted_kind: str, events: list[Event]) -> list[bool]:
    """Return whether each tool call passed, or each self-check, in order."""
    results = []
    for event in events:
        check = check_in(event)
        if check:
            kind, passed = check
            if kind == wanted_kind:
                results.append(passed)
    return results


def _execution_credit(row: Row, tool_results: list[bool]) -> float:
    credit = 1.0
    if tool_results:
        credit = fmean(tool_results)
    if row.stop_reason != "final":
        credit *= _FORCED_ANSWER_CREDIT
    return credit


def _format_credit(row: Row) -> float:
    if row.raw_answer.strip() == row.prediction:
        return 1.0
    return _CLEANED_ANSWER_CREDIT


def _match_credit(row: Row) -> float:
    if row.correct_by(row.rule):
        return 1.0
    return max(_near_match_credit(row.prediction, reference) for reference in row.references)


def _near_match_credit(answer: str, reference: str) -> float:
    """Return partial credit for a wrong answer: a close number, most of a list, or a few extra words."""
    if _is_number(reference):
        if _is_number(answer) and _are_close(answer, reference):
            return _CLOSE_NUMBER_CREDIT
        return 0.0

    items = _list_items(answer)
    reference_items = _list_items(reference)
    if len(items) != len(reference_items):
        return 0.0
    if len(items) > 1:
        matches = [item == wanted for item, wanted in zip(items, reference_items, strict=True)]
        share_right = fmean(matches)
        if share_right > 0.5:
            return _PARTIAL_MATCH_CREDIT * share_right
    elif _contains_reference(items[0], reference_items[0]):
        return _PARTIAL_MATCH_CREDIT
    return 0.0


def _is_number(text: str) -> bool:
    return bool(_PLAIN_NUMBER.fullmatch(text.strip()))


def _are_close(answer: str, reference: str) -> bool:
    return math.isclose(float(answer.strip()), float(reference.strip()), rel_tol=_RELATIVE_TOLERANCE)


def _list_items(text: str) -> list[list[str]]:
    """Return the words of each item in a list. Any other text is a list of one item."""
    return [_WORD.findall(item.casefold()) for item in _LIST_SEPARATOR.split(text)]


def _contains_reference(words: list[str], reference_words: list[str]) -> bool:
    """Whether the whole reference is there, with at most a few other words, none of which hedge or deny."""
    if not reference_words:
        return False
    for start in range(len(words)):
        end = start + len(reference_words)
        if words[start:end] == reference_words:
            extra_words = words[:start] + words[end:]
            are_harmless = all(word.isalpha() and word not in _HEDGES for word in extra_words)
            return are_harmless and len(extra_words) <= _MAX_EXTRA_WORDS
    return False
