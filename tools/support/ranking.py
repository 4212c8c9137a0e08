"""Scores the spans of a text by the words that they share with a query, with the BM25 formula."""

import math
import re
import unicodedata
from collections import Counter

from tools.support.spans import Span

WORD = re.compile(r"[\u3040-\u9fff]|\w+")
"""A word, or one character of Japanese or Chinese, which have no spaces."""
ACCENT = re.compile("[\u0300-\u036f]")
"""An accent, once NFKD has separated it from its letter."""
_SATURATION = 1.2  # BM25's k1: the lower it is, the less a repeated word adds


def scores(text: str, spans: list[Span], query: str) -> list[float]:
    """Return how well each span matches a query. Rare words count most, and no shared word gives 0."""
    query_words = set(_words(query))
    counts_by_span = []
    spans_with_word: Counter[str] = Counter()
    for span in spans:
        words = _words(text[span.start : span.end])
        counts = Counter(word for word in words if word in query_words)
        counts_by_span.append(counts)
        spans_with_word.update(counts.keys())

    rarity = {}
    for word, span_count in spans_with_word.items():
        rarity[word] = math.log(1 + (len(spans) - span_count + 0.5) / (span_count + 0.5))
    return [_score(counts, rarity) for counts in counts_by_span]


def best_for_each_word(text: str, spans: list[Span], query: str) -> list[Span]:
    """Return the best span, and then the best one that adds a word of the query, for as long as one does."""
    missing = set(_words(query))
    ranked = sorted(zip(scores(text, spans, query), spans, strict=True), key=lambda scored: -scored[0])
    chosen = []
    for score, span in ranked:
        if score == 0 or not missing:
            break
        added = missing.intersection(_words(text[span.start : span.end]))
        if added:
            chosen.append(span)
            missing -= added
    return chosen


def _score(counts: Counter[str], rarity: dict[str, float]) -> float:
    return sum(rarity[word] * count / (count + _SATURATION) for word, count in counts.items())


def _words(text: str) -> list[str]:
    """Return a text's words without case, accents or a plural's s."""
    if not text.isascii():
        text = ACCENT.sub("", unicodedata.normalize("NFKD", text))
    return [word.removesuffix("s") or word for word in WORD.findall(text.casefold())]
