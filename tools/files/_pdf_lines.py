"""Words into lines, and lines into the phrases that wide gaps separate."""

import re
from collections.abc import Iterable

from tools.files._pdf_marks import Word
from tools.files._values import looks_like_value

Line = list[Word]

_BULLET = re.compile(r"[^\w\s$€£]|\(?\w{1,2}\)|\w{1,2}\.|\[\d+\]")
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff]")


def lines_of(words: Iterable[Word]) -> list[Line]:
    """Top to bottom, each from left to right."""
    lines: list[Line] = []
    for word in sorted(words, key=lambda word: word.y):
        first = lines[-1][0] if lines else None
        if first and word.y - first.y < min(max(word.height, first.height) * 0.45, word.height, first.height):
            lines[-1].append(word)
        else:
            lines.append([word])
    return [sorted(line, key=lambda word: word.left) for line in lines]


def phrases_of(line: Line) -> Line:
    groups = [[line[0]]]
    for word in line[1:]:
        last = groups[-1][-1]
        gap = (word.left - last.right) / min(word.height, last.height)
        tight = 0.4 if last.text[-1].isdigit() and looks_like_value(word.text) else 0.75
        item = len(groups[-1]) == 1 and gap < 3 and word.text[0].isalpha() and _BULLET.fullmatch(last.text)
        if gap < tight or item or (last.text in "$€£" and word.text[0].isdigit()):
            groups[-1].append(word)
        else:
            groups.append([word])
    return [
        Word(
            text_of(group),
            group[0].left,
            tall.top,
            max(word.right for word in group),
            tall.bottom,
            group[0].order,
        )
        for group in groups
        for tall in [max(group, key=lambda word: len(word.text))]
    ]


def text_of(line: Line) -> str:
    if any(_RIGHT_TO_LEFT.match(word.text) for word in line):
        line = sorted(line, key=lambda word: word.order)
    return " ".join(word.text for word in line)
