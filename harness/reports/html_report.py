"""Renders a run's charts, and its report as one HTML file that loads nothing and runs no script."""

import math
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from harness.reports import text
from harness.reports.advice import advice
from harness.reports.formatting import number
from harness.reports.summary import summarize
from harness.store.outcomes import NOT_RUN, RIGHT, UNSCORED
from harness.store.run_folder import RunFolder
from harness.store.task_record import TaskRecord, list_records
from harness.transcript import Passage, transcript

_MAX_TRANSCRIPTS = 500
_MAX_PASSAGE_CHARS = 2000
_MAX_BARS = 8
_MIN_BAR_WIDTH = 0.01
_ROUND_MULTIPLES = (1, 2, 5, 10, 20)
_ROUNDING_SLACK = 1e-9
"""Keeps 0.3 in the bar that starts at 0.3, although 0.3 / 0.1 is just under 3 in floating point."""

_Bars = dict[str, int]
"""A bar chart: the count for each label."""


def charts_html(folder: RunFolder) -> str:
    """Return the charts as an HTML fragment, which takes its text colour from the page around it."""
    return render_template("charts.html", **_chart_values(list_records(folder)))


def as_html(folder: RunFolder, by: Iterable[str] = ()) -> str:
    """Return the whole report: the summary, the charts, and each task with its steps."""
    summary = summarize(folder, by)
    records = list_records(folder)
    with_steps = _most_interesting(records)

    def steps_of(record: TaskRecord) -> list[Passage] | None:
        if (record.position, record.repeat) not in with_steps:
            return None
        return transcript(record.events(), _MAX_PASSAGE_CHARS)

    return render_template(
        "report.html",
        name=folder.path.resolve().name,
        gated=summary.source in ("gaia", "course"),
        headline=text.headline(summary),
        facts=text.facts(summary),
        tables=text.tables(summary),
        advice=advice(summary),
        settings=folder.info()["settings"],
        records=records,
        repeated=summary.repeats > 1,
        facts_of=text.task_facts,
        steps_of=steps_of,
        highlighted=highlighted,
        **_chart_values(records),
    )


def highlighted(code: str) -> str:
    """Return Python code as escaped HTML, with Pygments' class on each word."""
    # By their full names: the short ones are loaded lazily, in a way that fails when threads race.
    from pygments import highlight
    from pygments.formatters.html import HtmlFormatter
    from pygments.lexers.python import PythonLexer

    return str(highlight(code, PythonLexer(), HtmlFormatter(nowrap=True)))


def render_template(file_name: str, **values: Any) -> str:
    """Fill in one of the HTML templates beside this module. The values are escaped."""
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    loader = FileSystemLoader(Path(__file__).parent)
    templates = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    return templates.get_template(file_name).render(values)


def _most_interesting(records: list[TaskRecord]) -> set[tuple[int, int]]:
    """Return the position and repeat of each record whose steps are shown. A large run has too many."""

    def rank(record: TaskRecord) -> tuple[bool, bool]:
        """Put the failures first, and the tasks that have not run last."""
        return not record.failure, record.verdict == NOT_RUN

    chosen = sorted(records, key=rank)[:_MAX_TRANSCRIPTS]
    return {(record.position, record.repeat) for record in chosen}


def _chart_values(records: list[TaskRecord]) -> dict[str, Any]:
    """Return what charts.html needs: each chart by its title, and the tone of each outcome's bar."""
    rows = [record.row for record in records if record.row]
    outcome_bars = _outcome_bars(records)
    charts = {
        "Outcomes": outcome_bars,
        "Tasks by tokens used": _histogram(row.usage.tokens for row in rows),
        "Tasks by seconds taken": _histogram(row.latency_seconds for row in rows),
    }
    return {
        "charts": {title: bars for title, bars in charts.items() if bars},
        "tones": {outcome: _tone(outcome) for outcome in outcome_bars},
    }


def _tone(outcome: str) -> str:
    """Return the CSS class that colours an outcome's bar."""
    if outcome == RIGHT:
        return "good"
    if outcome == UNSCORED:
        return "plain"
    return "bad"


def _outcome_bars(records: list[TaskRecord]) -> _Bars:
    """Count the outcomes. The bad ones come last, and otherwise the commonest come first."""
    counts = Counter(record.outcome for record in records)
    commonest_first = [outcome for outcome, _ in counts.most_common()]
    bad_last = sorted(commonest_first, key=lambda outcome: _tone(outcome) == "bad")
    return {outcome: counts[outcome] for outcome in bad_last}


def _histogram(values: Iterable[float]) -> _Bars:
    """Count the values in equal ranges with round ends, such as `200–400`."""
    usable = [value for value in values if 0 <= value < math.inf]
    if not usable:
        return {}
    width = _bar_width(max(usable))
    counts = Counter(int(value / width + _ROUNDING_SLACK) for value in usable)
    bars = {}
    for index in range(min(counts), max(counts) + 1):
        start = number(index * width)
        end = number((index + 1) * width)
        bars[f"{start}–{end}"] = counts[index]
    return bars


def _bar_width(largest_value: float) -> float:
    """Return the smallest round width, such as 0.5 or 200, at which the values fit into _MAX_BARS."""
    too_narrow = max(largest_value / _MAX_BARS, _MIN_BAR_WIDTH)
    power_of_ten = 10.0 ** math.floor(math.log10(too_narrow))
    round_widths = [power_of_ten * multiple for multiple in _ROUND_MULTIPLES]
    return min(width for width in round_widths if width > too_narrow)
