"""Writes a search's hits for the model: an answer box, the best few in full, and the rest in a line each."""

import re

from tools import ToolContext, ToolError
from tools.support import ranking
from tools.support.search_results import SearchResults
from tools.support.spans import Span, split
from tools.web import mark_as_data
from tools.web.answer_keys import is_answer_key
from tools.web.hits import MAX_HITS, Hit

_HITS_IN_FULL = 3
_TITLE_CHARS = 200
_SNIPPET_CHARS = 500
_LINE_TITLE_CHARS = 70
_LINE_SNIPPET_CHARS = 80
_SENTENCE_END = re.compile(r"(?<=[.!?…\]]) |(?<=。)")  # also after Tavily's [...], which joins passages


class HitLists:
    """The results of one call's queries. A hit that an earlier list has is given by its URL alone."""

    def __init__(self, context: ToolContext, where: str) -> None:
        self._context = context
        self._where = where
        self._lines: list[str] = []
        self._hits: list[dict[str, str]] = []
        self._answers: list[str] = []
        self._shown_in_full: set[Hit] = set()
        self._listed: set[Hit] = set()

    def add(self, query: str, outcome: list[Hit] | ToolError) -> None:
        """Add one query's hits, or the reason why it failed."""
        if self._lines:
            self._lines.append("")
        self._lines.append(f"## {query}")
        if isinstance(outcome, ToolError):
            self._lines.append(str(outcome))
        elif outcome:
            self._add_hits(query, outcome)
        else:
            self._lines.append("No results. Try fewer or other words, without quotation marks.")

    def results(self) -> SearchResults:
        """Return all that was added, without any key that a service may have echoed."""
        redact = self._context.settings.redact
        text = mark_as_data(f"{self._where} search", "\n".join(self._lines))
        return SearchResults(redact(text), redact(self._hits), redact("\n".join(self._answers)))

    def _add_hits(self, query: str, hits: list[Hit]) -> None:
        """Add a numbered list, without the hits that hold published answers."""
        pages = [hit for hit in hits if not hit.is_answer_box]
        if pages[0].fallback:
            self._lines.append(f"[These results are from a fallback: {pages[0].fallback}.]")
        allowed = [hit for hit in pages if not self._is_answer_key(hit)]
        skipped_count = len(pages) - len(allowed)
        # A box can be written from any of the pages, so one page with answers rules it out.
        if hits[0].is_answer_box and not skipped_count and not self._is_answer_key(hits[0]):
            self._add_answer_box(query, hits[0])

        for number, hit in enumerate(allowed[:MAX_HITS], 1):
            if number <= _HITS_IN_FULL:
                self._lines.append(self._in_full(number, hit, query))
                self._shown_in_full.add(hit)
            else:
                self._lines.append(self._in_a_line(number, hit, query))
            self._listed.add(hit)
            self._hits.append({"title": hit.title, "url": hit.url, "snippet": hit.snippet, "query": query})
        if skipped_count:
            self._lines.append(
                f"[{skipped_count} skipped for holding published answers. Use primary sources.]"
            )

    def _is_answer_key(self, hit: Hit) -> bool:
        source = hit.url or f"the answer box {hit.snippet[:_TITLE_CHARS]!r}"  # a verdict is kept by source
        return is_answer_key(self._context, source, f"{hit.title} {hit.snippet}")

    def _add_answer_box(self, query: str, box: Hit) -> None:
        self._answers.append(box.snippet)
        line = best_passage(box.snippet, query, _SNIPPET_CHARS)
        if box.title:
            line = f"{box.title[:_TITLE_CHARS]}: {line}"
        if box.url:
            line += f" From {box.url}"
        self._lines.append(f"Answer box (may be wrong): {line}")

    def _in_full(self, number: int, hit: Hit, query: str) -> str:
        if hit in self._shown_in_full:
            return f"{number}. {hit.url} (as above)"
        snippet = self._snippet(hit, query, _SNIPPET_CHARS)
        entry = f"{hit.title[:_TITLE_CHARS]}\n{hit.url}\n{snippet}"
        return f"{number}. {entry.strip()}"

    def _in_a_line(self, number: int, hit: Hit, query: str) -> str:
        """The URL comes first, as code finds the nth hit by the lines that start with one (gpt_oss.py)."""
        if hit in self._listed:
            return f"{hit.url} ({number}. as above)"
        title = best_passage(hit.title, "", _LINE_TITLE_CHARS)
        snippet = self._snippet(hit, query, _LINE_SNIPPET_CHARS)
        return f"{hit.url} ({number}. {title}) {snippet}".rstrip()

    def _snippet(self, hit: Hit, query: str, chars: int) -> str:
        if self._where == "arxiv":  # it starts with the authors and the dates
            return best_passage(hit.snippet, "", chars)
        return best_passage(hit.snippet, query, chars)


def best_passage(text: str, query: str, chars: int) -> str:
    """Return the `chars` or so characters of a line that best match a query. With no match, its start."""
    if len(text) <= chars:
        return text
    passages = []
    for start in _passage_starts(text, chars):
        first_piece = next(split(text[start : start + chars + 1], chars))
        passages.append(Span(start, start + first_piece.end))
    scores = ranking.scores(text, passages, query)
    best = passages[scores.index(max(scores))]

    passage = text[best.start : best.end].strip(" …")
    if best.start > 0:
        passage = f"…{passage}"
    if best.end < len(text):
        passage += "…"
    return passage


def _passage_starts(text: str, chars: int) -> list[int]:
    """Return where each sentence starts, and more places within one that is longer than a passage."""
    sentence_starts = [0, *(match.end() for match in _SENTENCE_END.finditer(text))]
    sentence_ends = [*sentence_starts[1:], len(text)]
    starts = []
    for start, end in zip(sentence_starts, sentence_ends, strict=True):
        if end - start > chars:
            starts += [start + piece.start for piece in split(text[start:end], chars // 2)]
        elif end > start:
            starts.append(start)
    return starts
