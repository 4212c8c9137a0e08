"""Compares an answer with the right one, by the course's rule or by GAIA's."""

import re
import string

_ITEM_SEPARATOR = re.compile("[,;]")
_MEANINGFUL_SYMBOL = re.compile(r"[+#*/=<>^]|-(?=\d)")  # as in C++, C# or -3


def course_match(answer: str, truth: str) -> bool:
    """Return whether the answer is right by the course's rule: equal once stripped and lower-cased."""
    return answer.strip().lower() == truth.strip().lower()


def gaia_match(answer: str, truth: str) -> bool:
    """Return whether the answer is right by GAIA's rule for the truth's kind: number, list or string."""
    if not _ITEM_SEPARATOR.search(truth):
        return _same_item(answer, truth, ignored=string.punctuation)
    given_items = _ITEM_SEPARATOR.split(answer)
    true_items = _ITEM_SEPARATOR.split(truth)
    if len(given_items) != len(true_items):
        return False
    return all(_same_item(given, true) for given, true in zip(given_items, true_items, strict=True))


def same_answer(a: str, b: str) -> bool:
    """Whether two answers agree, for a vote. GAIA's rule ignores all punctuation, but C++ is not C#."""
    if course_match(a, b):
        return True
    same_symbols = _MEANINGFUL_SYMBOL.findall(a) == _MEANINGFUL_SYMBOL.findall(b)
    return same_symbols and gaia_match(a, b) and gaia_match(b, a)


def _same_item(given: str, truth: str, ignored: str = "") -> bool:
    """Compare as numbers if the truth is one. Otherwise ignore case, spaces and the `ignored` characters."""
    true_number = _as_float(truth)
    if true_number is not None:
        return _as_float(re.sub("[$%,]", "", given)) == true_number
    return _squeezed(given, ignored) == _squeezed(truth, ignored)


def _squeezed(text: str, ignored: str) -> str:
    without_spaces = "".join(text.lower().split())
    return without_spaces.translate(str.maketrans("", "", ignored))


def _as_float(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None
