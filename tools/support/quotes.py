"""Finds where a model's quote stands in a text, although the model may have changed a few words."""

import re
from difflib import SequenceMatcher

from tools.support.ranking import WORD
from tools.support.spans import Span

_MIN_SHARED_WORDS = 0.7  # as a share of the quote
_SURROUNDING_CHARS = 150
_LINK_ADDRESS_OR_NUMBER = re.compile(r"\]\((?:[^()\s]|\([^()\s]*+\))*+\)| @\d++\]")


def locate(text: str, part: Span, quote: str) -> Span | None:
    """Return the lines of a part of the text that a quote comes from, or None if it is not from there."""
    word_matches = list(WORD.finditer(_blank_links(text[part.start : part.end])))
    words = [match[0].casefold() for match in word_matches]
    quoted = [word.casefold() for word in WORD.findall(_blank_links(quote))]

    # The longest run of shared words tells roughly where the quote is.
    longest = SequenceMatcher(None, words, quoted, autojunk=False).find_longest_match()
    if not longest.size:
        return None
    likely_start = longest.a - longest.b
    slack = len(quoted) - longest.size  # none for an exact quote
    nearby_start = max(likely_start - slack, 0)
    nearby = words[nearby_start : likely_start + len(quoted) + slack]

    runs = SequenceMatcher(None, nearby, quoted, autojunk=False).get_matching_blocks()
    runs.pop()  # difflib ends the list with an empty one
    if sum(run.size for run in runs) < _MIN_SHARED_WORDS * len(quoted):
        return None
    first_word = word_matches[nearby_start + runs[0].a]
    last_word = word_matches[nearby_start + runs[-1].a + runs[-1].size - 1]
    start = _widen_backwards(text, part.start + first_word.start())
    end = _widen_forwards(text, part.start + last_word.end())
    return Span(start, end)


def _blank_links(text: str) -> str:
    """Replace the addresses of Markdown links with spaces, because a quote often leaves them out."""
    return _LINK_ADDRESS_OR_NUMBER.sub(lambda link: " " * len(link[0]), text)


def _widen_backwards(text: str, start: int) -> int:
    """Return the start of the line or, in a long line, of a word a little earlier."""
    before = text[max(start - _SURROUNDING_CHARS, 0) : start]
    if "\n" in before or len(before) == start:
        _, _, added = before.rpartition("\n")
    else:
        _, _, added = before.partition(" ")
    return start - len(added)


def _widen_forwards(text: str, end: int) -> int:
    """Return the end of the line or, in a long line, of a word a little later."""
    after = text[end : end + _SURROUNDING_CHARS]
    if "\n" in after or end + len(after) == len(text):
        added, _, _ = after.partition("\n")
    else:
        added, _, _ = after.rpartition(" ")
    return end + len(added)
