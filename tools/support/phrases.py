"""Finds a phrase in a reader's text as a person would see it, without the markup and the typography."""

import bisect
import functools
import itertools
import re
import unicodedata
from collections.abc import Iterator

_CHUNK_CHARS = 32
_REMOVED, _HYPHEN = "\0", "\1"  # in place of markup, and of a hyphen that ends a line
_CJK = "\u2e80-\u9fff"
_UNSEEN = re.compile(
    r"(?<=\])\((?:[^()\s]|\([^()\s]*+\))*+\)"  # a link's address
    r"|(?<=\])\{[a-z, ]{1,60}\}| @\d{1,6}(?=\])|!(?=\[)"  # a colour, a link's number, a picture's sign
    rf"|(?<=[{_CJK}])\([\u3040-\u312f]++\)"  # ruby
    r"|^\[(?:Web content from|Links are|Menus and|Page data|description:).*+|^(?:#{1,6}|-)(?= )",
    re.MULTILINE,
)
_SCRIPT = re.compile(r"([\^_])\(([^()\n]*+)\)")
_BROKEN_WORD = re.compile(r"(?<=\w)[-‐\xad\2\ufffe] ?\n")
_SAME = dict.fromkeys("‘’‚‛ʼ′", "'") | dict.fromkeys("“”„‟«»", '"') | dict.fromkeys("‐‑‒–—―−", "-")
_SAME |= dict.fromkeys(f"{_REMOVED}\xad\u200b\u200e\u200f\u2060\ufeff", "") | {"œ": "oe", "æ": "ae"}
_ACCENTS = re.compile("[\u0300-\u036f]")
_MARKS = "*_~`^[]"


class _Folding(dict[int, str]):
    """A table for `str.translate` that gives every form of a character the same spelling."""

    def __init__(self, accents: bool) -> None:
        self._accents = accents

    def __missing__(self, code: int) -> str:
        parts = unicodedata.normalize("NFKD", chr(code)).casefold()
        text = "".join(" " if part.isspace() else _SAME.get(part, part) for part in parts)
        self[code] = text if self._accents else _ACCENTS.sub("", text)
        return self[code]


_folding = functools.cache(_Folding)


def matches(text: str, phrase: str) -> Iterator[tuple[int, int]]:
    """Yield a span of the text around each match, a few characters wider than the match.

    Case, white space and typography do not count, nor do accents if the phrase has none. Links' addresses
    and the reader's own notes are searched only if the phrase is nowhere else.
    """
    table = _folding(bool(_ACCENTS.search(unicodedata.normalize("NFKD", phrase))))
    wanted = " ".join(_BROKEN_WORD.sub(_HYPHEN, phrase).translate(table).split())
    pattern, found = re.compile(_pattern(wanted)), not wanted
    for view in (_as_seen, str):
        if found:
            return
        seen = view(text)
        chunks = [seen[at : at + _CHUNK_CHARS].translate(table) for at in range(0, len(seen), _CHUNK_CHARS)]
        ends = list(itertools.accumulate(map(len, chunks)))
        for match in pattern.finditer("".join(chunks)):
            found = True
            first, last = bisect.bisect(ends, match.start()), bisect.bisect(ends, match.end() - 1)
            yield first * _CHUNK_CHARS, min((last + 1) * _CHUNK_CHARS, len(text))


def _as_seen(text: str) -> str:
    """Blank out what a reader would not see. Every other character keeps its position."""
    text = _UNSEEN.sub(lambda match: _REMOVED * len(match[0]), text).replace("<br>", "    ")
    text = _SCRIPT.sub(rf"\1{_REMOVED}\2{_REMOVED}", text)
    return _BROKEN_WORD.sub(lambda match: _HYPHEN.ljust(len(match[0]), _REMOVED), text)


def _pattern(phrase: str) -> str:
    """Return a pattern for a folded phrase that lets Markdown's marks stand between its characters."""
    parts = []
    for this, following in itertools.zip_longest(phrase, phrase[1:], fillvalue=""):
        skipped = set(_MARKS + _HYPHEN) - ({"[", "]"} if (this + following).isdigit() else set())
        if this == " ":
            skipped |= {" ", "|"}
        elif re.match(f"[{_CJK}]", this):
            skipped.add(" ")
        skipped -= {following, _HYPHEN} if following in ("-", _HYPHEN) else {following}
        own = {" ": f"[ |{_HYPHEN}]", "-": f"[-{_HYPHEN}]", _HYPHEN: f"[-{_HYPHEN}]?"}.get(this)
        parts += [own or re.escape(this), following and f"[{re.escape(''.join(sorted(skipped)))}]{{,200}}+"]
    return "".join(parts) + (r"(?![\u0300-\u036f])" if phrase[-1:].isalpha() else "")
