"""Compares two runs task by task: which answers changed, what it cost, and whether it is more than noise."""

import json
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel

from harness.records import INTERRUPTED, Row, Rule
from harness.reports.stats import Score, mcnemar, paired_interval
from harness.reports.summary import Results
from harness.reports.text import RULES, aligned, dollars, number
from harness.run_folder import RunFolder
from settings import UserError

SIGNIFICANCE = 0.05
_MAX_LISTED = 40


class Flip(BaseModel):
    """A task whose answer differs between runs A and B."""

    task_id: str
    reference_answer: str | None
    a: str
    b: str
    a_outcome: str
    b_outcome: str


class Comparison(BaseModel):
    """Runs A and B compared over their paired tasks: the same id and question, finished in both."""

    a: str
    b: str
    paired: int
    unpaired: int
    rule: Rule
    a_score: Score | None
    b_score: Score | None
    gained: list[Flip]
    lost: list[Flip]
    changed: list[Flip]  # the answers differ, but both are wrong or unscored
    difference: float | None  # B's accuracy minus A's
    interval: tuple[float, float] | None
    p_value: float | None
    significant: bool
    totals: dict[str, tuple[float | None, float | None]]
    settings: dict[str, tuple[Any, Any]]  # those that differ, the code's and the dataset's version included


def compare(a: RunFolder, b: RunFolder) -> Comparison:
    """Compare two runs. Raise UserError if they have no finished task in common."""
    first, second = Results.of(a), Results.of(b)
    pairs = [
        (one, two)
        for task_id in first.tasks
        if (one := first.rows.get(task_id))
        and (two := second.rows.get(task_id))
        and one.question == two.question
        and not {one.stop_reason, two.stop_reason}.intersection(INTERRUPTED)
    ]
    if not pairs:
        raise UserError(f"{a.path} and {b.path} have no finished task in common. Run both on the same tasks.")
    rule: Rule = "course" if first.rule == second.rule == "course" else "gaia"
    verdicts, gained, lost, changed = [], list[Flip](), list[Flip](), list[Flip]()
    for one, two in pairs:
        # One reference for both, or a corrected reference would pass for a change in the agent.
        truth: dict[str, Any] = {"reference_answer": two.reference_answer or one.reference_answer}
        before, after = (row.model_copy(update=truth).correct_by(rule) for row in (one, two))
        verdicts.append((before, after))
        if one.prediction != two.prediction and not (before and after):
            outcomes = {"a_outcome": first.outcomes[one.task_id], "b_outcome": second.outcomes[one.task_id]}
            flips = gained if after else lost if before else changed
            flips.append(Flip(task_id=one.task_id, a=one.prediction, b=two.prediction, **outcomes, **truth))
    a_score, b_score = (Score.of(side) for side in zip(*verdicts, strict=True))
    a_totals, b_totals = (_totals(side) for side in zip(*pairs, strict=True))
    p_value = mcnemar(len(gained), len(lost))
    return Comparison(
        a=str(a.path),
        b=str(b.path),
        paired=len(pairs),
        unpaired=len(first.tasks | second.tasks) - len(pairs),
        rule=rule,
        a_score=a_score,
        b_score=b_score,
        gained=gained,
        lost=lost,
        changed=changed,
        difference=(len(gained) - len(lost)) / a_score.total if a_score else None,
        interval=paired_interval(len(gained), len(lost), a_score.total) if a_score else None,
        p_value=p_value if a_score else None,
        significant=p_value < SIGNIFICANCE,
        totals={name: (a_totals[name], b_totals[name]) for name in a_totals},
        settings=_differences(_settings_used(first.info), _settings_used(second.info)),
    )


def as_text(comparison: Comparison) -> str:
    c = comparison
    runs = [(f"A: {c.a}", str(c.a_score or "")), (f"B: {c.b}", str(c.b_score or ""))]
    totals = [(name, *_change_cells(name, *pair)) for name, pair in c.totals.items()]
    settings = [(name, *map(_short, pair)) for name, pair in c.settings.items()]
    parts = [
        aligned(runs),
        _verdict(c),
        aligned([("Total", "A", "B", "Change"), *totals]),
        aligned([("Setting", "A", "B"), *settings]) if settings else "The settings are the same.",
    ]
    for title, flips in (("Gained", c.gained), ("Lost", c.lost), ("Changed", c.changed)):
        if flips:
            unlisted = len(flips) - _MAX_LISTED
            more = f"\n… and {unlisted} more; --json lists all." if unlisted > 0 else ""
            table = [(title, "A", "B", "Reference"), *map(_flip_row, flips[:_MAX_LISTED])]
            parts.append(aligned(table) + more)
    return "\n\n".join(parts)


def _verdict(c: Comparison) -> str:
    paired = f"{c.paired} tasks are paired" + (f", and {c.unpaired} left out" if c.unpaired else "")
    if c.difference is None or c.interval is None:
        return f"{paired}. They have no reference answers; {len(c.changed)} answers changed."
    low, high = (100 * end for end in c.interval)
    finding = f"B is {'better' if c.difference > 0 else 'worse'} by more than noise"
    return (
        f"{paired}. By {RULES[c.rule]}, B gained {len(c.gained)} and lost {len(c.lost)}: "
        f"{100 * c.difference:+.1f} points (95% interval {low:+.1f} to {high:+.1f}).\n"
        f"{finding if c.significant else 'The difference could be noise'} "
        f"(exact McNemar test, p = {c.p_value:.2g})."
    )


def _totals(rows: tuple[Row, ...]) -> dict[str, float | None]:
    names = ("input_tokens", "output_tokens", "latency_seconds", "steps", "tool_calls", "cost")
    columns = {name: [getattr(row, name) for row in rows] for name in names}
    return {name: None if None in values else round(sum(values), 6) for name, values in columns.items()}


def _change_cells(name: str, a: float | None, b: float | None) -> tuple[str, ...]:
    shown = (dollars(value) if name == "cost" or value is None else number(value) for value in (a, b))
    return *shown, f"{b / a - 1:+.0%}" if a and b is not None else ""


def _flip_row(flip: Flip) -> tuple[str, ...]:
    a, b = f"{_short(flip.a)} ({flip.a_outcome})", f"{_short(flip.b)} ({flip.b_outcome})"
    return flip.task_id, a.lstrip(), b.lstrip(), _short(flip.reference_answer or "")


def _short(value: Any) -> str:
    words = " ".join((value if isinstance(value, str) else json.dumps(value)).split())
    return words if len(words) <= 48 else words[:47] + "…"


def _differences(a: dict[str, Any], b: dict[str, Any]) -> dict[str, tuple[Any, Any]]:
    return {name: (a.get(name), b.get(name)) for name in a | b if a.get(name) != b.get(name)}


def _settings_used(info: dict[str, Any]) -> dict[str, Any]:
    """Return a run's settings as a flat dict. One that changed on resuming lists its values in order."""
    resumed = info["resumed"] if isinstance(info.get("resumed"), list) else []
    history: dict[str, list[Any]] = {}
    for start in (info, *(start for start in resumed if isinstance(start, dict))):
        about = {name: start[name] for name in ("source", "dataset", "code_version") if start.get(name)}
        settings = {name.upper(): value for name, value in _flatten(start.get("settings") or {})}
        for name, value in (dict(_flatten(about)) | settings).items():
            values = history.setdefault(name.removeprefix("PROVIDERS_"), [])
            if value not in values:
                values.append(value)
    # Practice has a new port each time, which is not a choice of the user's.
    ignored = ("SCORING_API_URL", "SEARXNG_URL", "ALLOWED_PRIVATE_HOSTS") * (info["source"] == "practice")
    return {
        name: values[0] if len(values) == 1 else ", then ".join(_short(value) or "unset" for value in values)
        for name, values in history.items()
        if name not in ignored
    }


def _flatten(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _flatten(inner, f"{name}_{key}" if name else key)
    else:
        yield name, value
