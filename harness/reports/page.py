"""Renders a run's charts, and its report as one HTML file that loads nothing and runs no script."""

import math
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from harness import listing  # it may be half loaded, as it imports this package
from harness.reports import text
from harness.reports.outcomes import NOT_RUN, RIGHT, UNSCORED
from harness.reports.summary import summarize
from harness.store.run_folder import RunFolder
from harness.transcript import transcript

_MAX_BARS = 8
_MAX_TRANSCRIPTS = 500
_MAX_CHARS = 2000


def charts_html(folder: RunFolder) -> str:
    """Return the charts as an HTML fragment, which takes its text colour from the page around it."""
    return _render("charts.html", listing.entries(folder))


def as_html(folder: RunFolder) -> str:
    summary, entries = summarize(folder), listing.entries(folder)
    # A large run shows the steps of only some tasks, those that went wrong first.
    by_interest = sorted(entries, key=lambda entry: (not entry.failure, entry.verdict == NOT_RUN))
    with_steps = {id(entry) for entry in by_interest[:_MAX_TRANSCRIPTS]}
    return _render(
        "report.html",
        entries,
        settings=folder.info().get("settings"),
        name=folder.path.resolve().name,
        gated=summary.source in ("gaia", "course"),
        headline=text.headline(summary),
        facts=text.facts(summary),
        tables=text.tables(summary),
        repeated=any(entry.repeat > 1 for entry in entries),
        steps_of=lambda entry: transcript(entry.events(), _MAX_CHARS) if id(entry) in with_steps else None,
        highlighted=highlighted,
    )


def highlighted(code: str) -> str:
    """Return Python code as escaped HTML, with Pygments' class on each word."""
    from pygments import highlight
    from pygments.formatters import HtmlFormatter
    from pygments.lexers import PythonLexer

    return str(highlight(code, PythonLexer(), HtmlFormatter(nowrap=True)))


def _charts(entries: "list[listing.Entry]") -> dict[str, Any]:
    rows, outcomes = (
        [entry.row for entry in entries if entry.row],
        Counter(entry.outcome for entry in entries),
    )
    tones = dict.fromkeys(outcomes, "bad") | {RIGHT: "good", UNSCORED: "plain"}
    charts = {
        "Outcomes": dict(sorted(outcomes.items(), key=lambda item: (tones[item[0]] == "bad", -item[1]))),
        "Tasks by tokens used": _histogram(row.input_tokens + row.output_tokens for row in rows),
        "Tasks by seconds taken": _histogram(row.latency_seconds for row in rows),
    }
    return {"charts": {title: bars for title, bars in charts.items() if bars}, "tones": tones}


def _histogram(values: Iterable[float]) -> dict[str, int]:
    """Count the values in equal ranges with round ends, and return the counts by label."""
    if not (known := [value for value in values if 0 <= value < math.inf]):
        return {}
    least = max(max(known) / _MAX_BARS, 0.01)
    power = 10.0 ** math.floor(math.log10(least))
    width = next(power * step for step in (1, 2, 5, 10, 20) if power * step > least)
    counts = Counter(int(value / width + 1e-9) for value in known)
    return {
        f"{text.number(bar * width)}–{text.number((bar + 1) * width)}": counts[bar]
        for bar in range(min(counts), max(counts) + 1)
    }


def _render(template: str, entries: "list[listing.Entry]", **values: Any) -> str:
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    loader = FileSystemLoader(Path(__file__).parent)
    templates = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    return templates.get_template(template).render(_charts(entries), entries=entries, **values)
