"""A small website about the Varrow Isles, with a search engine."""

import functools
import math
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from html import unescape
from random import Random

from harness.practice import interactive, isles
from harness.practice.write_documents import delimited, html_page, html_table, pdf

_MAX_RESULTS = 8
_SNIPPET_CHARS = 110
_RAINFALL = "/downloads/rainfall-2021.csv"
_REPORT = "/downloads/ferry-report-2021.pdf"
_SCRIPT_OR_TAG = re.compile("<script(?:.*</script>|.*)|<[^<>]+>")
_EVENTS_PER_YEAR = 8
_YEARS_BEFORE_REGISTER = 125


def _rainfall_file() -> bytes:
    rows = [(station, month, mm) for (station, month), mm in isles.RAINFALL_MM.items()]
    return delimited([("station", "month", "rain_mm"), *rows])


def _report_file() -> bytes:
    cover = [("Varrow Ferries: annual report 2021",), ("Passenger figures are on the next page.",)]
    figures = [("Passengers landed in 2021",), ("Island", "Passengers"), *isles.PASSENGERS.items()]
    return pdf([cover, figures])


DOWNLOADS: dict[str, Callable[[], bytes]] = {_RAINFALL: _rainfall_file, _REPORT: _report_file}
"""By its path, the function that builds each file."""


@dataclass(frozen=True)
class SitePage:
    title: str
    body: str

    @property
    def html(self) -> str:
        return html_page(self.title, self.body)

    @functools.cached_property
    def text(self) -> str:
        text = unescape(_SCRIPT_OR_TAG.sub(" ", self.body))
        return " ".join(text.split())

    @functools.cached_property
    def word_counts(self) -> Counter[str]:
        return Counter(_words(f"{self.title} {self.text}"))


@functools.cache
def pages() -> dict[str, SitePage]:
    """Return every page of the site, by its path."""
    found = [*_articles(), *_ferry_and_weather_pages(), *_distractors(), _chronicle()]
    found += [SitePage(title, body) for title, body in interactive.PAGES.items()]
    index = "".join(f"<li>{_link(page.title)}</li>" for page in found)
    by_path = {"/": SitePage("The Varrow Isles", f"<ul>{index}</ul>")}
    for page in found:
        by_path[_path(page.title)] = page
    return by_path


def search(query: str, base: str) -> list[dict[str, str]]:
    """Return the best pages in SearXNG's format, with `base` before each path."""
    scores = _scores(query)
    ranking = sorted(scores, key=lambda path: scores[path], reverse=True)
    results = []
    for path in ranking[:_MAX_RESULTS]:
        page = pages()[path]
        results.append({"title": page.title, "url": base + path, "content": f"{page.text[:_SNIPPET_CHARS]}…"})
    return results


def _scores(query: str) -> dict[str, float]:
    """Score each page that has a word of the query. Rare words, and words in a title, count most."""
    indexed = {path: page for path, page in pages().items() if path != "/"}
    scores: dict[str, float] = {}
    for word in sorted(set(_words(query))):
        matching = {path: page for path, page in indexed.items() if word in page.word_counts}
        for path, page in matching.items():
            rarity = math.log(1 + len(indexed) / len(matching))
            count = page.word_counts[word]
            weight = count / (count + 2)  # each repeat adds less than the one before
            if word in _words(page.title):
                weight += 1
            scores[path] = scores.get(path, 0) + weight * rarity
    return scores


def _words(text: str) -> list[str]:
    return [word.removesuffix("s") for word in re.findall(r"\w\w+", text.lower())]


def _path(title: str) -> str:
    return "/wiki/" + "-".join(re.findall(r"\w+", title.lower()))


def _link(title: str) -> str:
    return f'<a href="{_path(title)}">{title}</a>'


def _articles() -> Iterator[SitePage]:
    for light in isles.LIGHTHOUSES.values():
        island = light.island
        yield SitePage(
            light.name,
            f"<p>{light.name} is a lighthouse in the Varrow Isles, first lit in {light.first_lit}. It stands "
            f"on the west shore of {_link(island.name)}.</p><p>Its tower, {light.height} metres high, was "
            f"designed by the engineer {_link(light.engineer.name)}.</p>",
        )
        yield SitePage(
            island.name,
            f"<p>{island.name} is one of the ten Varrow Isles. Most of its people fish, keep sheep or work "
            f"on the ferries. Its lighthouse is {_link(light.name)}.</p>"
            f"<p>At the census of 2021 its population was {island.population:,}.</p>",
        )
    for engineer in isles.ENGINEERS:
        works = [_link(light.name) for light in isles.LIGHTHOUSES.values() if light.engineer == engineer]
        yield SitePage(
            engineer.name,
            f"<p>{engineer.name} was a lighthouse engineer of the Varrow Isles, known for granite towers "
            f"that have outlasted every storm.</p><p>Born in {engineer.born} on "
            f"{_link(engineer.birthplace.name)}. Works: {', '.join(works)}.</p>",
        )


def _ferry_and_weather_pages() -> Iterator[SitePage]:
    crossings = [(*ends, minutes) for ends, minutes in isles.CROSSING_MINUTES.items()]
    yield SitePage(
        "Varrow Ferries timetable",
        "<p>The current ferry crossings between the Varrow Isles. Each runs both ways in the same time.</p>"
        + html_table([("Between", "And", "Minutes"), *crossings]),
    )
    yield SitePage(
        "Varrow Ferries annual report 2021",
        f'<p>The passengers landed on each island are in the <a href="{_REPORT}">full report (PDF)</a>. '
        f"See also the {_link('Varrow Ferries correction notice')}.</p>",
    )
    yield SitePage(
        "Varrow Ferries correction notice",
        "<p>The annual report for 2021 left out some winter sailings. These figures replace those printed; "
        "all others stand.</p>" + html_table([("Island", "Passengers"), *isles.CORRECTED_PASSENGERS.items()]),
    )
    yield SitePage(
        "Varrow Isles weather office",
        "<p>Each island has one weather station, which bears its name. Open data: "
        f'<a href="{_RAINFALL}">monthly rainfall in 2021 (CSV)</a>.</p>',
    )


def _distractors() -> Iterator[SitePage]:
    """Yield pages that a search finds too, and whose figures would give a wrong answer."""
    counts = [(island.name, island.earlier_population) for island in isles.ISLANDS]
    yield SitePage(
        "Varrow Isles census of 1991",
        "<p>An archived count, since replaced.</p>" + html_table([("Island", "Population"), *counts]),
    )
    yield SitePage(
        "Varrow Ferries timetable of 1974",
        "<p>A collector's copy of a withdrawn timetable.</p>"
        + html_table([("Between", "And", "Minutes"), ("Askray", "Fulmay", 25), ("Brennay", "Gannsay", 30)]),
    )
    for name in ("Kettle", "Needle", "Tinker"):
        yield SitePage(
            f"{name} Light Inn",
            f"<p>The {name} Light Inn, on the mainland, is named after the lighthouse in the Varrow Isles. "
            "It opened in 1932, and the model tower in its garden, 3 metres high, was first lit in 1951.</p>",
        )


def _chronicle() -> SitePage:
    """Return a long page whose one table is about 100,000 characters in."""
    rng = Random("chronicle")
    events = [
        "the herring came early to {}, and every barrel on the quay was filled before midsummer",
        "a gale took the roof from the net loft on {}, and the neighbours had it thatched within the week",
        "the pier on {} was lengthened with stone from the old sheepfold, after much argument",
        "the school on {} closed for the harvest, and the teacher went out with the boats",
        "fog lay over {} for so long that the mail was brought in by rowing boat",
    ]
    sections = []
    for year in range(1780, 1920):
        sentences = []
        for _ in range(_EVENTS_PER_YEAR):
            event = rng.choice(events)
            island = rng.choice(isles.ISLANDS)
            sentences.append(f"That year {event.format(island.name)}.")
        sections.append(f"<h2>{year}</h2><p>{' '.join(sentences)}</p>")
    wrecks = [(wreck.ship, wreck.year, wreck.island.name, wreck.rescued) for wreck in isles.WRECKS]
    table = html_table([("Ship", "Year", "Wrecked off", "People rescued"), *wrecks])
    sections.insert(_YEARS_BEFORE_REGISTER, f"<h2>Register of shipwrecks</h2>{table}")
    opening = "<p>The harbour masters' chronicle of the Varrow Isles, with their register of shipwrecks.</p>"
    return SitePage("Varrow Harbour Chronicle", opening + "\n".join(sections))
