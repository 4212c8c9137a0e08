"""Cuts a long text down to one observation: a page, an overview, matches, or the relevant passages."""

import bisect
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator

from tools.support import phrases
from tools.support.context import ToolError

_PASSAGE_CHARS = 500
_MATCH_CHARS = 6000  # a page of matches stays small even when the model has room for far more
_TABLE_GOES_ON = "[The table goes on.]"
_HEADING = re.compile(r"^#{1,6} +\S.*$", re.MULTILINE)
_PAGE_HEADING = re.compile(r"^## (?:Page|Slide) (\d+)(?=$|:| \()", re.MULTILINE)
WORD = re.compile(r"[\u3040-\u9fff]|\w+")

Span = tuple[int, int]


class Places:
    """Tells, for a position in a text, the number with which `page` shows it."""

    def __init__(self, text: str, size: int) -> None:
        marks = [(mark.start(), int(mark[1])) for mark in _PAGE_HEADING.finditer(text)]
        self._starts = marks or [(start, number) for number, (start, _) in enumerate(split(text, size), 1)]

    def at(self, position: int) -> int:
        return self._starts[max(bisect.bisect(self._starts, (position, math.inf)) - 1, 0)][1]


def page(text: str, number: int, size: int, source: str) -> str:
    """Return a PDF's page or a presentation's slide by its number. For other texts, return `part`."""
    marks = list(_PAGE_HEADING.finditer(text))
    if not marks:
        return part(text, number, size, source)
    ends = [*(mark.start() for mark in marks[1:]), len(text)]
    found = [
        text[mark.start() : end] for mark, end in zip(marks, ends, strict=True) if int(mark[1]) == number
    ]
    if not found:
        raise ToolError(f"There is no page {number}: {source} has pages {marks[0][1]} to {marks[-1][1]}.")
    return "".join(found).rstrip()


def part(text: str, number: int, size: int, source: str) -> str:
    """Return the numbered piece of at most `size` characters, with a footer on how to get the next."""
    spans, unit = list(split(text, size)) or [(0, 0)], _unit(text)
    if not 1 <= number <= len(spans):
        raise ToolError(f"There is no {unit} {number}: {source} has {unit}s 1 to {len(spans)}.")
    start, end = spans[number - 1]
    more = f" Next: read({source!r}, {unit}={number + 1})" if number < len(spans) else ""
    footer = f"[{unit.title()} {number} of {len(spans)}.{more}]"
    return f"{headings_above(text, start)}{text[start:end].rstrip()}\n{footer}"


def find(text: str, phrase: str, number: int, size: int, source: str) -> str:
    """Return one page of a phrase's matches. If there are none, return the passages most like it."""
    if not phrase.strip():
        raise ToolError("find needs a word or a phrase to look for.")
    room = min(size, _MATCH_CHARS)
    pages: list[list[Span]] = [[]]
    count = used = covered = 0
    for match in phrases.matches(text, phrase):
        count += 1
        if match[1] <= covered:
            continue
        start, end = _span_around(text, *match)
        if used + end - start > room * 0.7 and pages[-1]:
            pages.append([])
            used = 0
        pages[-1].append((max(start, covered) if pages[-1] else start, end))
        used, covered = used + end - start + 60, end
    if not count:
        return f"{phrase!r} does not occur as written. {_no_match_text(text, phrase, room, size, source)}"
    if not 1 <= number <= len(pages):
        raise ToolError(f"There is no page {number} of matches: they fill {len(pages)}.")
    more = f" More: read({source!r}, find={phrase!r}, page={number + 1})" if number < len(pages) else ""
    matches = "matches" if count > 1 else "match"
    return f"{_format_spans(text, pages[number - 1], size)}\n[{count} {matches} in all.{more}]"


def relevant(text: str, query: str, room: int, page_size: int | None = None, start: int = 0) -> str:
    """Return the passages from `start` on that best match a query (BM25), within `room` characters."""
    spans = [span for span in split(text, min(_PASSAGE_CHARS, max(room // 3, 80))) if span[1] > start]
    points = scores(text, spans, query)
    best = sorted((i for i, score in enumerate(points) if score), key=lambda i: -points[i])
    chosen = []
    for index in best[:40]:
        cost = len(headings_above(text, spans[index][0])) + spans[index][1] - spans[index][0] + 16
        if _within_table(text, spans[index][1]):
            cost += len(_TABLE_GOES_ON)
        if cost <= room and points[index] >= points[best[0]] / 3:
            chosen.append(spans[index])
            room -= cost
    return _format_spans(text, sorted(chosen), page_size)


def scores(text: str, spans: list[Span], query: str) -> list[float]:
    """Return how well each span matches a query (BM25)."""
    wanted = set(_words(query))
    counts = [Counter(word for word in _words(text[a:b]) if word in wanted) for a, b in spans]
    frequency = Counter(word for count in counts for word in count)
    weight = {word: math.log(1 + (len(spans) - n + 0.5) / (n + 0.5)) for word, n in frequency.items()}
    return [sum(weight[word] * n / (n + 1.2) for word, n in count.items()) for count in counts]


def overview(text: str, room: int, size: int, source: str, query: str) -> str:
    """Shorten a text to `room` characters: its start, its outline, relevant passages and its end."""
    pages = sum(1 for _ in split(text, size))
    how = (
        f"[Cut: {len(text):,} characters in all. For the rest use read({source!r}, find='words') "
        f"or read({source!r}, {_unit(text)}=N) with N from 1 to {pages}.]"
    )
    room = max(room - len(how) - 60, 200)
    contents = _outline(text, room // 6, size)
    ending = text[-(room // 10) :]
    passages = relevant(text[: -len(ending)], query, room // 3, page_size=size, start=room // 3)
    _, cut = next(split(text, room - len(contents) - len(ending) - len(passages)))
    parts = [text[:cut].rstrip(), how, contents and f"Outline: {contents}"]
    parts += [passages and f"Likely relevant:\n{passages}", f"It ends:\n…{ending}"]
    return "\n".join(part for part in parts if part)


def _unit(text: str) -> str:
    """Return the word for a piece of the text: "part" if it has real pages, otherwise "page"."""
    return "part" if _PAGE_HEADING.search(text) else "page"


def _no_match_text(text: str, phrase: str, room: int, size: int, source: str) -> str:
    """Return something useful to show when a phrase is not found, so that the step is not wasted."""
    if len(text) <= room:
        return f"The whole text:\n{text}"
    if similar := relevant(text, phrase, room, page_size=size):
        return f"Closest passages:\n{similar}"
    return f"It starts:\n{overview(text, room // 2, size, source, phrase)}"


def split(text: str, size: int) -> Iterator[Span]:
    """Yield consecutive spans of at most `size` characters, cut at the end of a line or word if possible."""
    start = 0
    while start < len(text):
        end = start + size
        if end < len(text):
            breaks = (text.rfind(mark, start + size // 2, end) + 1 for mark in "\n ")
            end = next(filter(None, breaks), end)
        yield start, min(end, len(text))
        start = end


def _words(text: str) -> list[str]:
    plain = text if text.isascii() else re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    return [word.removesuffix("s") or word for word in WORD.findall(plain.casefold())]


def _span_around(text: str, start: int, end: int) -> Span:
    """Return the span of a match's line, unless it is too long, and of the nearest lines around it."""
    before = text.rfind("\n", max(start - 400, 0), max(start - 60, 0))
    after = text.find("\n", end + 200, end + 700)
    first = before + 1 if before >= 0 else max(start - 250, 0)
    last = after if after >= 0 else min(end + 400, len(text))
    return first, last


def headings_above(text: str, position: int) -> str:
    """Return the heading and the table header that a position stands under."""
    if not position:
        return ""
    lines = []
    heading = text.rfind("\n#", 0, position) + 1
    if (match := _HEADING.match(text, heading)) and match.end() < position:
        lines.append(match[0][:100])
    top = line = text.rfind("\n", 0, position) + 1
    while top and text.startswith("|", top):
        above = text.rfind("\n", 0, top - 1) + 1
        if not text.startswith("|", above):
            break
        top = above
    if top < line:
        lines.append(text[top : text.find("\n", top)][:400])
    return "\n".join([*lines, "…\n"]) if lines else ""


def _format_spans(text: str, spans: list[Span], page_size: int | None) -> str:
    """Return the spans' text, each under its page number and the headings above it."""
    ends = [end for _, end in split(text, page_size)] if page_size else []
    parts, last_end, last_lead = [], -1, ""
    starts, unit = {start for start, _ in spans}, _unit(text)
    for start, end in spans:
        if start != last_end:
            lead = headings_above(text, start)
            label = f"[{unit} {1 + sum(stop <= start for stop in ends)}]" if ends else "…"
            parts.append(f"\n{label}\n{lead if lead != last_lead else ''}")
            last_lead = lead
        parts.append(text[start:end])
        if end not in starts and _within_table(text, end):
            parts.append(_TABLE_GOES_ON if text[end - 1] == "\n" else f"\n{_TABLE_GOES_ON}")
        last_end = end
    return "".join(parts).strip()


def _within_table(text: str, position: int) -> bool:
    """Return whether a cut here falls between two rows of a table."""
    return "|\n|" in text[max(position - 2, 0) : position + 2]


def _outline(text: str, room: int, page_size: int) -> str:
    """Return the headings with their page numbers, leaving out the deepest levels until they fit."""
    headings = [
        (len(match[0]) - len(match[0].lstrip("#")), f"{match[0].lstrip('# ')[:60]} ({number})")
        for number, (start, end) in enumerate(split(text, page_size), 1)
        for match in _HEADING.finditer(text, start, end)
    ]
    outline = ""
    several_files = sum(level == 1 for level, _ in headings) > 1
    for depth in range(6, 0 if several_files else 1, -1):
        outline = "; ".join(title for level, title in headings if level <= depth) or outline
        if len(outline) <= room:
            return outline
    half = (room - 1) // 2  # appendices, errata and notes come last
    return f"{outline[:half]}…{outline[-half:]}"
