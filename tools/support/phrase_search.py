"""Finds a phrase in a reader's text as a person would see it, without the markup and the typography.

The text and the phrase are first *folded*: every form of a character is given the same spelling.
"""

import bisect
import functools
import itertools
import re
import unicodedata
from collections.abc import Iterator

from tools.support.ranking import ACCENT
from tools.support.spans import Span

_CHUNK_CHARS = 32
_REMOVED = "\0"  # in place of each character of markup
_LINE_END_HYPHEN = "\1"  # in place of a hyphen that ends a line, which may or may not belong to the word
_CJK = "\u2e80-\u9fff"
_CJK_CHARACTER = re.compile(f"[{_CJK}]")
_UNSEEN = re.compile(
    r"(?<=\])\((?:[^()\s]|\([^()\s]*+\))*+\)"  # a link's address
    r"|(?<=\])\{[a-z, ]{1,60}\}"  # a colour
    r"| @\d{1,6}(?=\])"  # a link's number
    r"|!(?=\[)"  # a picture's sign
    rf"|(?<=[{_CJK}])\([\u3040-\u312f]++\)"  # ruby: how a Japanese or Chinese word is said
    r"|^\[(?:Web content from|Links are|Menus and|Page data|description:).*+"  # a reader's note
    r"|^(?:#{1,6}|-)(?= )",  # the sign of a heading or a list item
    re.MULTILINE,
)
_SUPERSCRIPT_OR_SUBSCRIPT = re.compile(r"([\^_])\(([^()\n]*+)\)")
_BROKEN_WORD = re.compile(r"(?<=\w)[-‐\xad\2\ufffe] ?\n")  # PDFs have several characters for that hyphen
_PLAIN_SPELLINGS = {
    **dict.fromkeys("‘’‚‛ʼ′", "'"),
    **dict.fromkeys("“”„‟«»", '"'),
    **dict.fromkeys("‐‑‒–—―−", "-"),
    **dict.fromkeys(f"{_REMOVED}\xad\u200b\u200e\u200f\u2060\ufeff", ""),  # invisible ones
    "œ": "oe",
    "æ": "ae",
}
_MARKDOWN_MARKS = "*_~`^[]"
_MAX_SKIPPED_CHARS = 200
_CHARACTER_PATTERNS = {
    " ": f"[ |{_LINE_END_HYPHEN}]",
    "-": f"[-{_LINE_END_HYPHEN}]",
    _LINE_END_HYPHEN: f"[-{_LINE_END_HYPHEN}]?",
}


class _FoldingTable(dict[int, str]):
    """A table for `str.translate` that folds a text. It works each character out when first asked."""

    def __init__(self, keep_accents: bool) -> None:
        self._keep_accents = keep_accents

    def __missing__(self, code: int) -> str:
        folded = ""
        for character in unicodedata.normalize("NFKD", chr(code)).casefold():
            if character.isspace():
                folded += " "
            else:
                folded += _PLAIN_SPELLINGS.get(character, character)
        if not self._keep_accents:
            folded = ACCENT.sub("", folded)
        self[code] = folded
        return folded


_folding_table = functools.cache(_FoldingTable)


def matches(text: str, phrase: str) -> Iterator[Span]:
    """Yield a span of the text around each match, a few characters wider than the match.

    Case, white space and typography do not count, nor do accents if the phrase has none. Links' addresses
    and the reader's own notes are searched only if the phrase is nowhere else.
    """
    has_accents = bool(ACCENT.search(unicodedata.normalize("NFKD", phrase)))
    table = _folding_table(has_accents)
    folded_phrase = _BROKEN_WORD.sub(_LINE_END_HYPHEN, phrase).translate(table)
    folded_phrase = " ".join(folded_phrase.split())
    if not folded_phrase:
        return
    pattern = re.compile(_pattern(folded_phrase))

    is_visible = False
    for span in _search_folded(_as_seen(text), pattern, table):
        is_visible = True
        yield span
    if not is_visible:
        yield from _search_folded(text, pattern, table)


def _search_folded(text: str, pattern: re.Pattern[str], table: _FoldingTable) -> Iterator[Span]:
    """Yield the span of the text that holds each match in its folded form.

    Folding changes a text's length. So it is folded in short chunks, and a match is traced back to those.
    """
    chunks = []
    for start in range(0, len(text), _CHUNK_CHARS):
        chunks.append(text[start : start + _CHUNK_CHARS].translate(table))
    chunk_ends = list(itertools.accumulate(map(len, chunks)))

    for match in pattern.finditer("".join(chunks)):
        first_chunk = bisect.bisect(chunk_ends, match.start())
        last_chunk = bisect.bisect(chunk_ends, match.end() - 1)
        end = min((last_chunk + 1) * _CHUNK_CHARS, len(text))
        yield Span(first_chunk * _CHUNK_CHARS, end)


def _as_seen(text: str) -> str:
    """Blank out what a reader would not see. Every other character keeps its position."""
    text = _UNSEEN.sub(lambda match: _REMOVED * len(match[0]), text)
    text = text.replace("<br>", "    ")
    text = _SUPERSCRIPT_OR_SUBSCRIPT.sub(rf"\1{_REMOVED}\2{_REMOVED}", text)
    return _BROKEN_WORD.sub(lambda match: _LINE_END_HYPHEN.ljust(len(match[0]), _REMOVED), text)


def _pattern(phrase: str) -> str:
    """Return a pattern for a folded phrase that lets Markdown's marks stand between its characters."""
    pattern = ""
    for character, following in itertools.pairwise(phrase):
        skippable = "".join(sorted(_skippable_between(character, following)))
        pattern += _character_pattern(character)
        pattern += f"[{re.escape(skippable)}]{{,{_MAX_SKIPPED_CHARS}}}+"
    pattern += _character_pattern(phrase[-1])
    if phrase[-1].isalpha():
        pattern += r"(?![\u0300-\u036f])"  # with an accent after it, it would be another letter
    return pattern


def _character_pattern(character: str) -> str:
    return _CHARACTER_PATTERNS.get(character) or re.escape(character)


def _skippable_between(character: str, following: str) -> set[str]:
    """Return the characters that the text may have between two neighbours in the phrase."""
    skippable = set(_MARKDOWN_MARKS + _LINE_END_HYPHEN)
    if character.isdigit() and following.isdigit():
        skippable -= {"[", "]"}  # 19[4] is a number and a footnote, not 194
    if character == " ":
        skippable |= {" ", "|"}
    elif _CJK_CHARACTER.match(character):
        skippable.add(" ")

    # The pattern never gives back what it skipped, so it must not skip what comes next in the phrase.
    skippable.discard(following)
    if following == "-":
        skippable.discard(_LINE_END_HYPHEN)
    return skippable
