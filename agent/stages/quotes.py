"""Tells whether a quotation stands in a text.

White space, capitals, punctuation and markup may differ. Words, numbers and their signs may not, so
"3 million" is not found in "1.3 million", nor "12%" in "-12%". An ellipsis stands for words left out.
"""

import html
import re
import unicodedata

_TAG = re.compile(r"</?[a-z][^<>]{0,2000}>", re.IGNORECASE)
_LINK_TARGET = re.compile(r"\]\((?:[^()\s]|\([^()\s]*\))*+\)")  # the "](https://a.org/b_(c))" of a link
_FOOTNOTE_MARK = re.compile(r"\[\^?\d{1,3}\]")  # [12]
_BLOCK_QUOTE_MARK = re.compile(r"^[> ]*> ", re.MULTILINE)
_BEFORE_EXPONENT = re.compile(r"(?<=\d)(?=[⁰¹²³⁴⁵⁶⁷⁸⁹⁻½¼¾])")  # or 10³ would become 103
_EMPHASIS = re.compile(r"(?<!\d)[*_`\\]|[*_`\\](?!\d)|[\u00ad\u200b]")  # it can stand within a word
_PLAIN_SIGNS = str.maketrans("‘’ʼ‐‑‒–−", "'''-----")
_ELLIPSIS = re.compile(r"\.{3,}|…|\. \. \.")
_TABLE_ROW = re.compile(r"^(\|.*)$", re.MULTILINE)
_IDEOGRAPHS = r"\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"  # scripts with no space between words
_LETTER = rf"[^\s\x00-\x60\x7b-\x7f«»¡¿\d\u2000-\u206f\u3000-\u303f{_IDEOGRAPHS}]"
_TOKEN = re.compile(
    rf"""
    (?:(?<![\w)%-])-)? (?:\d+|(?<![\w.])\.\d+) (?:[.,]\d+)*     # -1,200.5
    | {_LETTER}+ (?:'{_LETTER}+)*                               # can't
    | (?<!\w)-(?=[$€£¥]) | [%$<>{_IDEOGRAPHS}]
    """,
    re.VERBOSE,
)
_PANDAS_ZERO = re.compile(r"(?<=\d)\.0 ")  # it prints a cell that holds 4210 as 4210.0


def has_quote(text: str, quote: str) -> bool:
    """Whether each piece of the quotation is in the text, in order. One with no word in it is not."""
    pieces = [_comparable(piece) for piece in _ELLIPSIS.split(quote)]
    pieces = [piece for piece in pieces if piece.strip()]
    if len(pieces) == 1:
        return pieces[0] in _comparable(text)
    # Across a table's rows, an ellipsis could join any name to any number.
    return bool(pieces) and any(_has_in_order(block, pieces) for block in _TABLE_ROW.split(text))


def _has_in_order(text: str, pieces: list[str]) -> bool:
    words = _comparable(text)
    position = 0
    for piece in pieces:
        position = words.find(piece, position)
        if position < 0:
            return False
        position += len(piece) - 1  # its last space may be the next piece's first
    return True


def is_same_text(one: str, other: str) -> bool:
    """Whether two texts have the same words and numbers, and have some."""
    words = _comparable(one)
    return bool(words.strip()) and words == _comparable(other)


def _comparable(text: str) -> str:
    """Return the words and numbers of a text in lower case, each with a space before and after it."""
    text = _BLOCK_QUOTE_MARK.sub("", _TAG.sub(" ", text))
    text = _LINK_TARGET.sub("]", _FOOTNOTE_MARK.sub(" ", text))
    text = _BEFORE_EXPONENT.sub(" ", html.unescape(text))
    text = unicodedata.normalize("NFKC", text).casefold().translate(_PLAIN_SIGNS)
    tokens = _TOKEN.findall(_EMPHASIS.sub("", text))
    return _PANDAS_ZERO.sub(" ", f" {' '.join(tokens)} ")
