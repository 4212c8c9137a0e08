"""Cuts a long text down to one observation: a page, an overview, matches, or the relevant passages.

Throughout, `size` is the number of characters on a page, and `source` is what the model passes to `read`.
"""

import bisect
import itertools
import re
from dataclasses import dataclass

from tools.support import phrase_search, ranking
from tools.support.context import ToolError
from tools.support.spans import HEADING, Span, headings_above, is_within_table, split

# How the readers start a PDF's page or a presentation's slide.
_PAGE_HEADING = re.compile(r"^## (?:Page|Slide) (?P<number>\d+)(?=$|:| \()", re.MULTILINE)
_TABLE_GOES_ON = "[The table goes on.]"

PASSAGE_CHARS = 500
LABEL_CHARS = 16
"""About what a passage's label, such as `[page 12]`, takes."""
_SHORTEST_PASSAGE_CHARS = 80
_MAX_PASSAGES = 40

_MATCH_PAGE_CHARS = 6000  # a page of matches stays small even when the model could take far more
_MATCH_PAGE_FILL = 0.7  # the rest is for headings and the footer
_MATCH_LABEL_CHARS = 60
# Around a match, whole lines are shown if a line ends within these distances, and otherwise a fixed amount.
_NEAREST_BEFORE = 60
_FURTHEST_BEFORE = 400
_FIXED_BEFORE = 250
_NEAREST_AFTER = 200
_FURTHEST_AFTER = 700
_FIXED_AFTER = 400
# In place of matches, a third of the text at most is shown, unless the text is very short.
_CLOSEST_SHARE = 3
_FEWEST_CLOSEST_CHARS = 1200

_OVERVIEW_LABEL_CHARS = 60
_SHORTEST_OVERVIEW_CHARS = 200
_OUTLINE_TITLE_CHARS = 60
_DEEPEST_HEADING_LEVEL = 6


class PageNumbers:
    """Tells, for a position in a text, the number with which `page` shows it."""

    def __init__(self, text: str, size: int) -> None:
        headings = list(_PAGE_HEADING.finditer(text))
        if headings:
            self._starts = [heading.start() for heading in headings]
            self._numbers = [int(heading["number"]) for heading in headings]
        else:
            self._starts = [span.start for span in split(text, size)]
            self._numbers = list(range(1, len(self._starts) + 1))

    def at(self, position: int) -> int:
        index = bisect.bisect(self._starts, position) - 1
        return self._numbers[max(index, 0)]


def page(text: str, number: int, size: int, source: str) -> str:
    """Return a PDF's page or a presentation's slide by its number. For other texts, return `part`."""
    headings = list(_PAGE_HEADING.finditer(text))
    if not headings:
        return part(text, number, size, source)

    ends = [heading.start() for heading in headings[1:]]
    ends.append(len(text))
    pages = []  # an archive of several PDFs has each number more than once
    for heading, end in zip(headings, ends, strict=True):
        if int(heading["number"]) == number:
            pages.append(text[heading.start() : end])
    if not pages:
        first = headings[0]["number"]
        last = headings[-1]["number"]
        raise ToolError(f"There is no page {number}: {source} has pages {first} to {last}.")
    return "".join(pages).rstrip()


def pages(text: str) -> list[tuple[str, str]]:
    """Return the pages of a PDF, or the slides of a presentation, each as `("Page 3", its text)`."""
    headings = list(_PAGE_HEADING.finditer(text))
    bounds = itertools.pairwise([*(heading.start() for heading in headings), len(text)])
    names = [heading[0].removeprefix("## ") for heading in headings]
    return [(name, text[start:end]) for name, (start, end) in zip(names, bounds, strict=True)]


def part(text: str, number: int, size: int, source: str) -> str:
    """Return the numbered piece of at most `size` characters, with a footer on how to get the next."""
    spans = list(split(text, size)) or [Span(0, 0)]
    unit = _unit(text)
    if not 1 <= number <= len(spans):
        raise ToolError(f"There is no {unit} {number}: {source} has {unit}s 1 to {len(spans)}.")

    footer = f"{unit.title()} {number} of {len(spans)}."
    if number < len(spans):
        footer += f" Next: read({source!r}, {unit}={number + 1})"
    start, end = spans[number - 1]
    return f"{headings_above(text, start)}{text[start:end].rstrip()}\n[{footer}]"


def _unit(text: str) -> str:
    """Return the word for a piece of the text: "part" if it has real pages, otherwise "page"."""
    if _PAGE_HEADING.search(text):
        return "part"
    return "page"


def find(text: str, phrase: str, number: int, size: int, source: str) -> str:
    """Return one page of a phrase's matches. If there are none, return the passages most like it."""
    if not phrase.strip():
        raise ToolError("find needs a word or a phrase to look for.")
    char_budget = min(size, _MATCH_PAGE_CHARS)
    matches = list(phrase_search.matches(text, phrase))
    if not matches:
        instead = _instead_of_matches(text, phrase, char_budget, size, source)
        return f"{phrase!r} does not occur as written. {instead}"

    pages = _pages_of_matches(text, matches, char_budget)
    if not 1 <= number <= len(pages):
        raise ToolError(f"There is no page {number} of matches: they fill {len(pages)}.")
    footer = "1 match in all."
    if len(matches) > 1:
        footer = f"{len(matches)} matches in all."
    if number < len(pages):
        footer += f" More: read({source!r}, find={phrase!r}, page={number + 1})"
    return f"{_format_spans(text, pages[number - 1], size)}\n[{footer}]"


def _pages_of_matches(text: str, matches: list[Span], char_budget: int) -> list[list[Span]]:
    """Return the passages around the matches, grouped into pages. Those on one page do not overlap."""
    pages = []
    passages: list[Span] = []
    chars_used = 0
    shown_until = 0
    for match in matches:
        if match.end <= shown_until:
            continue
        passage = _passage_around(text, match)
        if passages and chars_used + passage.length > char_budget * _MATCH_PAGE_FILL:
            pages.append(passages)
            passages = []
            chars_used = 0
        if passages:
            passages.append(Span(max(passage.start, shown_until), passage.end))
        else:
            passages.append(passage)
        chars_used += passage.length + _MATCH_LABEL_CHARS
        shown_until = passage.end
    pages.append(passages)
    return pages


def _passage_around(text: str, match: Span) -> Span:
    """Return the span of a match's line, unless it is too long, and of the nearest lines around it."""
    earliest = max(match.start - _FURTHEST_BEFORE, 0)
    latest = max(match.start - _NEAREST_BEFORE, 0)
    start = text.rfind("\n", earliest, latest) + 1
    if start == 0:
        start = max(match.start - _FIXED_BEFORE, 0)

    end = text.find("\n", match.end + _NEAREST_AFTER, match.end + _FURTHEST_AFTER)
    if end < 0:
        end = min(match.end + _FIXED_AFTER, len(text))
    return Span(start, end)


def _instead_of_matches(text: str, phrase: str, char_budget: int, size: int, source: str) -> str:
    """Return something useful to show when a phrase is not found, so that the step is not wasted."""
    if len(text) > min(char_budget, _FEWEST_CLOSEST_CHARS):
        chars = min(char_budget, max(len(text) // _CLOSEST_SHARE, _FEWEST_CLOSEST_CHARS))
        closest = _closest(text, phrase, chars, size)
        if closest:
            return f"Closest passages:\n{closest}"
    if len(text) <= char_budget:
        return f"The whole text:\n{text}"
    return f"It starts:\n{overview(text, char_budget // 2, size, source, phrase)}"


def _closest(text: str, keywords: str, char_budget: int, page_size: int) -> str:
    """Return a passage for each keyword that the text has, and as many more good ones as fit."""
    passages = list(split(text, _passage_chars(char_budget // 2)))  # short, so that several fit
    wanted = ranking.best_for_each_word(text, passages, keywords) + _best_passages(text, passages, keywords)
    return _format_spans(text, _that_fit(text, list(dict.fromkeys(wanted)), char_budget), page_size)


def relevant(text: str, query: str, char_budget: int, page_size: int | None = None, start: int = 0) -> str:
    """Return the passages from `start` on that best match a query, within `char_budget` characters.

    With a `page_size`, each is labelled with its page.
    """
    passages = [span for span in split(text, _passage_chars(char_budget)) if span.end > start]
    chosen = _that_fit(text, _best_passages(text, passages, query), char_budget)
    return _format_spans(text, chosen, page_size)


def _passage_chars(char_budget: int) -> int:
    return min(PASSAGE_CHARS, max(char_budget // 3, _SHORTEST_PASSAGE_CHARS))


def _that_fit(text: str, best_first: list[Span], char_budget: int) -> list[Span]:
    """Return as many of the passages as fit, with their labels, in the text's order."""
    chosen = []
    chars_left = char_budget
    for passage in best_first:
        cost = len(headings_above(text, passage.start)) + passage.length + LABEL_CHARS
        if is_within_table(text, passage.end):
            cost += len(_TABLE_GOES_ON)
        if cost <= chars_left:
            chosen.append(passage)
            chars_left -= cost
    return sorted(chosen)


def _best_passages(text: str, passages: list[Span], query: str) -> list[Span]:
    """Return the passages that score at least a third as well as the best one, the best first."""
    scores = ranking.scores(text, passages, query)
    lowest_score = max(scores, default=0) / 3
    good = {}
    for passage, score in zip(passages, scores, strict=True):
        if score > 0 and score >= lowest_score:
            good[passage] = score
    return sorted(good, key=lambda passage: -good[passage])[:_MAX_PASSAGES]


def _format_spans(text: str, spans: list[Span], page_size: int | None) -> str:
    """Return the spans' text, each under its page number and the headings above it."""
    page_ends = []
    if page_size:
        page_ends = [span.end for span in split(text, page_size)]
    unit = _unit(text)
    starts = {span.start for span in spans}

    pieces = []
    previous_end = -1
    previous_headings = ""
    for start, end in spans:
        if start != previous_end:
            if page_ends:
                pieces.append(f"\n[{unit} {bisect.bisect(page_ends, start) + 1}]\n")
            else:
                pieces.append("\n…\n")
            headings = headings_above(text, start)
            if headings != previous_headings:
                pieces.append(headings)
            previous_headings = headings
        pieces.append(text[start:end])
        if end not in starts and is_within_table(text, end):
            if text[end - 1] != "\n":
                pieces.append("\n")
            pieces.append(_TABLE_GOES_ON)
        previous_end = end
    return "".join(pieces).strip()


def overview(text: str, char_budget: int, size: int, source: str, query: str) -> str:
    """Shorten a text to `char_budget` characters: its start, its outline, relevant passages and its end."""
    page_count = len(list(split(text, size)))
    how_to_get_the_rest = (
        f"[Cut: {len(text):,} characters in all. For the rest use read({source!r}, find='words') "
        f"or read({source!r}, {_unit(text)}=N) with N from 1 to {page_count}.]"
    )
    chars = max(char_budget - len(how_to_get_the_rest) - _OVERVIEW_LABEL_CHARS, _SHORTEST_OVERVIEW_CHARS)

    # A sixth is for the outline, a tenth for the end and a third for passages. The start gets what is left.
    outline = _outline(text, chars // 6, size)
    ending = text[-(chars // 10) :]
    passages = relevant(text[: -len(ending)], query, chars // 3, page_size=size, start=chars // 3)
    beginning_chars = chars - len(outline) - len(ending) - len(passages)
    first_span = next(split(text, beginning_chars))
    beginning = text[: first_span.end].rstrip()

    sections = []
    if beginning:
        sections.append(beginning)
    sections.append(how_to_get_the_rest)
    if outline:
        sections.append(f"Outline: {outline}")
    if passages:
        sections.append(f"Likely relevant:\n{passages}")
    sections.append(f"It ends:\n…{ending}")
    return "\n".join(sections)


@dataclass(frozen=True)
class _OutlineEntry:
    level: int
    title_and_page: str


def _outline(text: str, char_budget: int, page_size: int) -> str:
    """Return the headings with their page numbers, leaving out the deepest levels until they fit."""
    entries = _outline_entries(text, page_size)
    top_headings = sum(entry.level == 1 for entry in entries)
    # A single top heading is only the title. Several are the files of an archive, and make an outline.
    last_level = 1 if top_headings > 1 else 2

    outline = ""
    for level in range(_DEEPEST_HEADING_LEVEL, last_level - 1, -1):
        titles = [entry.title_and_page for entry in entries if entry.level <= level]
        if titles:
            outline = "; ".join(titles)
        if len(outline) <= char_budget:
            return outline
    half = (char_budget - 1) // 2  # appendices, errata and notes come last
    return f"{outline[:half]}…{outline[-half:]}"


def _outline_entries(text: str, page_size: int) -> list[_OutlineEntry]:
    entries = []
    for page_number, span in enumerate(split(text, page_size), 1):
        for heading in HEADING.findall(text, span.start, span.end):
            level = heading.index(" ")  # the number of # signs
            title = heading.lstrip("# ")[:_OUTLINE_TITLE_CHARS]
            entries.append(_OutlineEntry(level, f"{title} ({page_number})"))
    return entries
