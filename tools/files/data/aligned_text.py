"""Cut a text table whose columns are lined up with spaces into cells."""

import itertools
import re

from tools.files.grid.values import looks_like_value
from tools.support.context import ToolError

_GAP = re.compile(r"(?<=\S) {2,}(?=\S)")
_WORD = re.compile(r"\S+")
_RULE = re.compile(r" *[-=+_─━]{3}[-=+_─━ ]*")  # ----- ----
_SHARE_WITH_GAPS = 0.5  # of the lines; the rest may be titles and notes
_LONGEST_LINE = 2000  # characters
_LONGEST_CELL_WORDS = 8  # on average; prose with two spaces after a full stop has more


def aligned_rows(text: str) -> list[list[str]] | None:
    """Return a row for each line, or None if the text has no such columns.

    Raise ToolError if it has, and they are too uneven to be cut with certainty.
    """
    lines = [line.rstrip().expandtabs() for line in text.split("\n")]
    if max(map(len, lines)) > _LONGEST_LINE:
        return None
    lines = ["" if _RULE.fullmatch(line) else line for line in lines]
    with_gaps = [line for line in lines if _GAP.search(line)]
    if len(with_gaps) < max(sum(map(bool, lines)) * _SHARE_WITH_GAPS, 2):
        return None
    phrases = [_GAP.split(line.strip()) for line in with_gaps]
    word_count = sum(len(line.split()) for line in with_gaps)
    if word_count > sum(map(len, phrases)) * _LONGEST_CELL_WORDS:
        return None

    cuts = _cuts(with_gaps)
    rows = [_cut(line, cuts) for line in lines]
    if not any(_GAP.search(cell) for cell in itertools.chain.from_iterable(rows)):
        return rows
    if len(set(map(len, phrases))) == 1:
        return [_GAP.split(line.strip()) for line in lines]
    raise ToolError(
        "The text's columns are set with spaces, and do not line up. read() gives its lines: "
        "cut them with code, or with pandas.read_fwf(path, colspecs=...)."
    )


def word_rows(text: str) -> list[list[str]] | None:
    """Return the words of each line if all have equally many, and the last ones are values. Else None."""
    rows = [line.split() for line in text.split("\n")]
    filled = [row for row in rows if row]
    widths = set(map(len, filled))
    if len(filled) < 2 or len(widths) > 1 or widths == {1}:
        return None
    return rows if all(looks_like_value(row[-1]) for row in filled[1:]) else None


def _cuts(lines: list[str]) -> list[int]:
    """Return the places between columns: every line has a space there, and in some it parts two cells."""
    taken: set[int] = set()
    for line in lines:
        for word in _WORD.finditer(line):
            taken.update(range(*word.span()))
    gutters = [before + 1 for before, after in itertools.pairwise(sorted(taken)) if after > before + 1]
    edges = [0, *gutters, _LONGEST_LINE]
    cuts = []
    for start, gutter, end in zip(edges, gutters, edges[2:], strict=False):
        is_wide = gutter + 1 not in taken
        if is_wide or _parts_cells([line[start:end] for line in lines], gutter - start):
            cuts.append(gutter)
    return cuts


def _parts_cells(stretches: list[str], gutter: int) -> bool:
    """Return whether a gutter of one space is more than a chance, as in `New York` above `San Jose`."""
    for stretch in stretches:
        if any(gap.start() <= gutter < gap.end() for gap in _GAP.finditer(stretch)):
            return True
    return False


def _cut(line: str, cuts: list[int]) -> list[str]:
    """Return a line's cells. One that runs across a cut is a title or a note, and stays whole."""
    if any(line[cut : cut + 1].strip() for cut in cuts):
        return [line.strip()]
    return [line[start:end].strip() for start, end in itertools.pairwise([0, *cuts, len(line)])]
