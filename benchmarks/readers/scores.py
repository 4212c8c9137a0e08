"""Score a reader's text against a reference. Case, punctuation and Markdown count for nothing."""

import itertools
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from benchmarks.readers.tokens import numbers, without_markup

_RUN_WORDS = 4  # words in a row that must stay together
_MOST_CELL_WORDS = 30  # a longer cell is taken for page layout
_PHRASE_WORDS = 6
_PHRASES_FROM_A_PAGE = 10

_MARK_OR_INVISIBLE = re.compile(r"[*_~^`\\\[\]\u00ad\u200b-\u200f\u2060\ufeff]")
_HYPHEN_IN_WORD = re.compile(r"(?<=[^\W\d])[-\u2010]\s*(?=[^\W\d])")
_CJK = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(
    r"\d+(?:,\d{3}(?!\d))*(?:\.\d+)?"  # a number, such as 1,200.50
    rf"|[{_CJK}]"  # Chinese and Japanese have no spaces, so each character counts
    rf"|[^\W\d{_CJK}]+"
)
_BETWEEN_CELLS = re.compile(r"(?<!\\)\||\t")
# What pandas writes in an empty cell, and the column's letter that we write before a heading.
_ADDED_TO_CELL = re.compile(r"^\s*(?:(?:NaN|NaT|Unnamed: \d+)\s*$|[A-Z]{1,3}:)")
_ADDRESS_OF_CELL = re.compile(r"^\s*[A-Z]{1,3}\d+: ")  # as we write a sparse sheet: `A4: Oslo | B4: 7`

Item = tuple[str, ...]
"""What a measure counts: one word, a run of words, two cells, or a row's numbers."""


class Reference(NamedTuple):
    """A file's paragraphs, in any order, and its table rows. A cell that is None is not scored."""

    passages: list[str]
    rows: list[list[str | None]]


class Comparison(NamedTuple):
    """What a reference has by one measure, and what a text lacks of that."""

    expected: Counter[Item]
    missed: Counter[Item]

    @property
    def share_kept(self) -> float:
        return 1 - self.missed.total() / self.expected.total()


def words(text: str) -> list[str]:
    """Return a text's words and numbers, in one spelling, without markup, addresses or hyphens."""
    text = unicodedata.normalize("NFKC", without_markup(text))
    text = _MARK_OR_INVISIBLE.sub("", text)
    text = _HYPHEN_IN_WORD.sub("", text)
    return [_plain_number(word) for word in _WORD.findall(text.casefold())]


def compare(reference: Reference, text: str) -> dict[str, Comparison]:
    """Compare a text with its reference by four measures.

    `words` are counted with their repeats. `order` is every run of four words within a paragraph.
    `cells` is every cell with its right neighbour, which must be neighbours in a row of the text too.
    `values` is every row that has numbers. A row of the text must have just those, with their signs, so a
    number that is added, repeated, altered or lost spoils its row.
    """
    passages = [words(passage) for passage in reference.passages]
    text_words = words(text)
    text_rows = _table_rows(text)
    return {
        "words": _comparison(_runs(passages, 1), _runs([text_words], 1)),
        "order": _comparison(_runs(passages, _RUN_WORDS), _runs([text_words], _RUN_WORDS)),
        "cells": _comparison(_neighbours(reference.rows), _neighbours(text_rows)),
        "values": _compare_values(reference.rows, text_rows),
    }


def phrases(reference: Reference) -> list[str]:
    """Return phrases to look for: the middle words of long paragraphs, spread evenly over the page."""
    paragraphs = [passage.split() for passage in reference.passages]
    paragraphs = [paragraph for paragraph in paragraphs if len(paragraph) >= 2 * _PHRASE_WORDS]
    if not paragraphs:
        return []
    indexes = {len(paragraphs) * step // _PHRASES_FROM_A_PAGE for step in range(_PHRASES_FROM_A_PAGE)}
    chosen = []
    for index in sorted(indexes):
        paragraph = paragraphs[index]
        start = (len(paragraph) - _PHRASE_WORDS) // 2
        chosen.append(" ".join(paragraph[start : start + _PHRASE_WORDS]))
    return chosen


def _plain_number(word: str) -> str:
    """Return `1,200.50` as `1200.5`, and a word of letters as it is."""
    word = word.replace(",", "")
    if "." in word:
        return word.rstrip("0").rstrip(".")
    return word


def _comparison(expected: Counter[Item], kept: Counter[Item]) -> Comparison:
    return Comparison(expected, missed=expected - kept)


def _runs(passages: list[list[str]], length: int) -> Counter[Item]:
    """Count each run of `length` words that lies within one passage."""
    runs: Counter[Item] = Counter()
    for passage in passages:
        for start in range(len(passage) - length + 1):
            runs[tuple(passage[start : start + length])] += 1
    return runs


def _table_rows(text: str) -> list[list[str]]:
    lines = [_BETWEEN_CELLS.split(line) for line in text.splitlines()]
    return [cells for cells in lines if len(cells) > 1]


def _neighbours(rows: Iterable[Iterable[str | None]]) -> Counter[Item]:
    """Count each pair of cells that are scored and stand side by side, with at most empty cells between."""
    pairs: Counter[Item] = Counter()
    for row in rows:
        keys = [_cell_key(cell) for cell in row]
        not_empty = [key for key in keys if key != ""]
        for left, right in itertools.pairwise(not_empty):
            if left and right:
                pairs[left, right] += 1
    return pairs


def _compare_values(rows: list[list[str | None]], text_rows: list[list[str]]) -> Comparison:
    """Compare rows by their numbers. A sheet's text may put a row's own number before its cells."""
    scored_rows = [row for row in rows if None not in row and sum(map(bool, row)) > 1]
    expected = Counter(map(_row_numbers, scored_rows))
    del expected[()]
    missed = expected.copy()
    for row in text_rows:
        filled = [cell for cell in row if cell.strip()]
        if missed[_row_numbers(filled)]:
            missed[_row_numbers(filled)] -= 1
        elif filled and filled[0].isdigit() and missed[_row_numbers(filled[1:])]:
            missed[_row_numbers(filled[1:])] -= 1
    return Comparison(expected, +missed)


def _row_numbers(row: Iterable[str]) -> Item:
    found = []
    for cell in row:
        found += numbers(_ADDRESS_OF_CELL.sub("", _ADDED_TO_CELL.sub("", cell)))
    return tuple(found)


def _cell_key(cell: str | None) -> str | None:
    """Return a cell's words run together, or None if the cell is not scored."""
    if cell is None:
        return None
    cell_words = words(_ADDED_TO_CELL.sub("", cell))
    if len(cell_words) > _MOST_CELL_WORDS:
        return None
    return "".join(cell_words)
