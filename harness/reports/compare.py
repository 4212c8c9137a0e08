"""Two runs, paired task by task: what flipped, what it cost, and whether it is more than noise."""

import json
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel

from harness.records import INTERRUPTED, Row, Rule, rule_of
from harness.reports.stats import Score, mcnemar, paired_interval
from harness.reports.summary import Results
from harness.reports.text import RULES, Table, aligned, dollars, number
from harness.run_folder import RunFolder
from settings import UserError

SIGNIFICANCE = 0.05
_MOST_LISTED = 40


class Flip(BaseModel):
    task_id: str
    reference_answer: str | None
    a: str
    b: str
    a_outcome: str
    b_outcome: str


class Comparison(BaseModel):
    """Everything is over the paired tasks: the same id and question, finished in both runs."""

    a: str
    b: str
    paired: int
    unpaired: int
    rule: Rule
    a_score: Score | None
    b_score: Score | None
    gained: list[Flip]
    lost: list[Flip]
    changed: list[Flip]
    """Other answers that differ: wrong in both runs, or not scored."""
    difference: float | None
    """B's accuracy minus A's."""
    interval: tuple[float, float] | None
    p_value: float | None
    significant: bool
    totals: dict[str, tuple[float | None, float | None]]
    settings: dict[str, tuple[Any, Any]]
    """Those that differ, with the code's version and the dataset's."""


def compare(a: RunFolder, b: RunFolder) -> Comparison:
    first, second = Results.of(a), Results.of(b)
    pairs = [
        (one, two)
        for task_id, one in first.rows.items()
        if (two := second.rows.get(task_id))
        and one.question == two.question
        and not {one.stop_reason, two.stop_reason}.intersection(INTERRUPTED)
    ]
    if not pairs:
        raise UserError(f"{a.path} and {b.path} have no finished task in common. Run both on the same tasks.")
    order = {task_id: place for place, task_id in enumerate(first.tasks)}
    pairs.sort(key=lambda pair: order[pair[0].task_id])
    rule: Rule = (
        "course" if {rule_of(run.info["source"]) for run in (first, second)} == {"course"} else "gaia"
    )
    verdicts, flips = [], {change: list[Flip]() for change in (1, -1, 0)}
    for one, two in pairs:
        # One reference for both, or a corrected reference would pass for a change in the agent.
        truth = {"reference_answer": two.reference_answer or one.reference_answer}
        before, after = (row.model_copy(update=truth).correct_by(rule) for row in (one, two))
        verdicts.append((before, after))
        if one.prediction != two.prediction and not (before and after):
            flips[bool(after) - bool(before)].append(
                Flip(
                    task_id=one.task_id,
                    a=one.prediction,
                    b=two.prediction,
                    a_outcome=first.outcomes[one.task_id],
                    b_outcome=second.outcomes[one.task_id],
                    **truth,
                )
            )
    a_score, b_score = (Score.of(side) for side in zip(*verdicts, strict=True))
    a_totals, b_totals = (_totals(side) for side in zip(*pairs, strict=True))
    gained, lost = len(flips[1]), len(flips[-1])
    return Comparison(
        a=str(a.path),
        b=str(b.path),
        paired=len(pairs),
        unpaired=len(first.tasks | second.tasks) - len(pairs),
        rule=rule,
        a_score=a_score,
        b_score=b_score,
        gained=flips[1],
        lost=flips[-1],
        changed=flips[0],
        difference=(gained - lost) / a_score.total if a_score else None,
        interval=paired_interval(gained, lost, a_score.total) if a_score else None,
        p_value=mcnemar(gained, lost) if a_score else None,
        significant=mcnemar(gained, lost) < SIGNIFICANCE,
        totals={name: (a_totals[name], b_totals[name]) for name in a_totals},
        settings=_differences(first.info, second.info),
    )


def as_text(comparison: Comparison) -> str:
    c = comparison
    runs = [(f"A: {c.a}", str(c.a_score or "")), (f"B: {c.b}", str(c.b_score or ""))]
    totals = [(name, *_change(name, *pair)) for name, pair in c.totals.items()]
    settings = [(name, *map(_short, pair)) for name, pair in c.settings.items()]
    parts = [
        aligned(runs),
        _verdict(c),
        aligned([("Total", "A", "B", "Change"), *totals]),
        aligned([("Setting", "A", "B"), *settings]) if settings else "The settings are the same.",
    ]
    for title, flips in (("Gained", c.gained), ("Lost", c.lost), ("Changed", c.changed)):
        if flips:
            unlisted = len(flips) - _MOST_LISTED
            more = f"\n… and {unlisted} more; --json lists all." if unlisted > 0 else ""
            parts.append(aligned(_flips(title, flips[:_MOST_LISTED])) + more)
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


def _change(name: str, a: float | None, b: float | None) -> tuple[str, ...]:
    shown = (dollars(value) if name == "cost" or value is None else number(value) for value in (a, b))
    return *shown, f"{b / a - 1:+.0%}" if a and b is not None else ""


def _flips(title: str, flips: list[Flip]) -> Table:
    def side(answer: str, outcome: str) -> str:
        return f"{_short(answer)} ({outcome})".lstrip()

    return [(title, "A", "B", "Reference")] + [
        (flip.task_id, side(flip.a, flip.a_outcome), side(flip.b, flip.b_outcome), _short(truth))
        for flip in flips
        for truth in [flip.reference_answer or ""]
    ]


def _short(value: Any) -> str:
    words = " ".join((value if isinstance(value, str) else json.dumps(value)).split())
    return words if len(words) <= 48 else words[:47] + "…"


def _differences(a: dict[str, Any], b: dict[str, Any]) -> dict[str, tuple[Any, Any]]:
    first, second = _setup(a), _setup(b)
    pairs = {name: (first.get(name), second.get(name)) for name in first | second}
    return {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}


def _setup(info: dict[str, Any]) -> dict[str, Any]:
    """Flat. A setting that was changed when the run resumed has all its values, in order."""
    resumed = info["resumed"] if isinstance(info.get("resumed"), list) else []
    history: dict[str, list[Any]] = {}
    for stamp in (info, *(stamp for stamp in resumed if isinstance(stamp, dict))):
        about = {name: stamp[name] for name in ("source", "dataset", "code_version") if stamp.get(name)}
        settings = {name.upper(): value for name, value in _flat(stamp.get("settings") or {})}
        for name, value in (dict(_flat(about)) | settings).items():
            if value not in history.setdefault(name.removeprefix("PROVIDERS_"), []):
                history[name.removeprefix("PROVIDERS_")].append(value)
    # Practice has a new port each time, which is not a choice of the user's.
    ignored = ("SCORING_API_URL", "SEARXNG_URL", "ALLOWED_PRIVATE_HOSTS") * (info["source"] == "practice")
    return {
        name: values[0] if len(values) == 1 else ", then ".join(_short(value) or "unset" for value in values)
        for name, values in history.items()
        if name not in ignored
    }


def _flat(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _flat(inner, f"{name}_{key}" if name else key)
    else:
        yield name, value
