"""Charts, and the report as one HTML file that loads nothing and runs no script."""

import functools
import math
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from harness.reports import text
from harness.reports.outcomes import RIGHT, UNSCORED
from harness.reports.summary import Results
from harness.run_folder import RunFolder

if TYPE_CHECKING:
    from jinja2 import Environment

_MOST_BARS = 8


def charts_html(folder: RunFolder) -> str:
    """A fragment that takes its text colour from the page around it."""
    return _templates().get_template("charts.html").render(_charts(Results.of(folder)))


def as_html(folder: RunFolder) -> str:
    results = Results.of(folder)
    summary = results.summary()
    page = _templates().get_template("report.html")
    return page.render(
        _charts(results),
        name=folder.path.resolve().name,
        gated=summary.source in ("gaia", "course"),
        headline=text.headline(summary),
        facts=text.facts(summary),
        tables=text.tables(summary),
        results=results,
    )


def _charts(results: Results) -> dict[str, Any]:
    rows, outcomes = results.rows.values(), Counter(results.outcomes.values())
    tones = dict.fromkeys(outcomes, "bad") | {RIGHT: "good", UNSCORED: "plain"}
    charts = {
        "Outcomes": dict(sorted(outcomes.items(), key=lambda item: (tones[item[0]] == "bad", -item[1]))),
        "Tasks by tokens used": _histogram(row.input_tokens + row.output_tokens for row in rows),
        "Tasks by seconds taken": _histogram(row.latency_seconds for row in rows),
    }
    return {"charts": {title: bars for title, bars in charts.items() if bars}, "tones": tones}


def _histogram(values: Iterable[float]) -> dict[str, int]:
    """Counts in equal ranges with round ends."""
    if not (known := [value for value in values if 0 <= value < math.inf]):
        return {}
    least = max(max(known) / _MOST_BARS, 0.01)
    power = 10.0 ** math.floor(math.log10(least))
    width = next(power * step for step in (1, 2, 5, 10, 20) if power * step > least)
    counts = Counter(int(value / width + 1e-9) for value in known)
    return {
        f"{text.number(bar * width)}–{text.number((bar + 1) * width)}": counts[bar]
        for bar in range(min(counts), max(counts) + 1)
    }


@functools.cache
def _templates() -> "Environment":
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    loader = FileSystemLoader(Path(__file__).parent)
    return Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
