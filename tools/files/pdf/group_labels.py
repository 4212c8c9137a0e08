"""Find the columns that a label stands over in an unruled table, as 2023 does over May and June.

The evidence is a short line under the label, names that repeat below, or the label's own place.
"""

from collections.abc import Sequence
from dataclasses import replace

from tools.files.pdf.words import Box, Line, Word, overlapped_columns

_OFF_CENTRE = 1.5  # in heights of the text


def group_spans(rows: list[Line], columns: list[Word], rules: Sequence[Box]) -> dict[Word, Word]:
    """Return how wide each label is that covers several columns. The last row names the columns."""
    spans = {}
    names = rows[-1]
    for number, row in enumerate(rows[:-1]):
        next_row = rows[number + 1]
        repeats = _by_repeats(row, names, columns)
        taken: set[int] = set()
        for label in row:
            others = [other for other in row if other is not label]
            covered = (
                _by_underline(label, others, next_row, columns, rules)
                or repeats.get(label)
                or _by_place(label, others, next_row, columns, taken)
            )
            if len(covered) > 1 and taken.isdisjoint(covered):
                taken.update(covered)
                spans[label] = replace(label, left=columns[covered[0]].left, right=columns[covered[-1]].right)
    return spans


def _by_underline(
    label: Word, others: Line, next_row: Line, columns: list[Word], rules: Sequence[Box]
) -> list[int]:
    """Return the columns under a line that runs below this label, and below no other."""
    next_middle = max(block.middle for block in next_row)
    for rule in rules:
        if label.middle < rule.top <= rule.bottom < next_middle and rule.left < label.centre < rule.right:
            covered = [
                index for index, column in enumerate(columns) if rule.left < column.centre < rule.right
            ]
            is_shared = any(rule.left < other.centre < rule.right for other in others)
            if len(covered) > 1 and 0 not in covered and not is_shared:
                return covered
    return []


def _by_repeats(labels: Line, names: Line, columns: list[Word]) -> dict[Word, list[int]]:
    """Return each label's columns, if the last names come round as often as there are labels over them."""
    texts = [name.text for name in names]
    for period in range(2, len(texts) // 2 + 1):
        rounds = 1
        while texts[-(rounds + 1) * period : -rounds * period] == texts[-period:]:
            rounds += 1
        if rounds < 2 or rounds > len(labels) or rounds * period > len(columns):
            continue
        first = len(columns) - rounds * period
        groups = [list(range(start, start + period)) for start in range(first, len(columns), period)]
        covered = dict(zip(labels[-rounds:], groups, strict=True))
        are_distinct = len({label.text for label in covered}) == rounds  # else they repeat with the names
        if are_distinct and all(_is_over(label, group, columns) for label, group in covered.items()):
            return covered
    return {}


def _is_over(label: Word, group: list[int], columns: list[Word]) -> bool:
    """Return whether a label's centre is between the columns on either side of a group."""
    before = columns[: group[0]]
    after = columns[group[-1] + 1 :]
    return not (before and label.centre < before[-1].right) and not (after and label.centre > after[0].left)


def _by_place(label: Word, others: Line, next_row: Line, columns: list[Word], taken: set[int]) -> list[int]:
    """Return the most columns on which a label is centred, unless it fits over a single one."""
    covered = overlapped_columns(label, columns)
    for below in (columns, next_row):
        overlapped = [block for block in below if label.overlap(block) > 0]
        if len(overlapped) == 1 and _lines_up(label, overlapped[0]):
            return []
    blocked = {0} | taken
    for other in others:
        blocked.update(overlapped_columns(other, columns))
    free = [index for index in range(len(columns)) if index not in blocked]
    best = covered if blocked.isdisjoint(covered) else []
    for first in free:
        for last in range(first + 1, len(columns)):
            if last in blocked or any(columns[first].left < o.centre < columns[last].right for o in others):
                break
            centre = (columns[first].left + columns[last].right) / 2
            is_centred = abs(centre - label.centre) < _OFF_CENTRE * label.height
            holds_label = not covered or (first <= covered[0] and covered[-1] <= last)
            if is_centred and holds_label and last - first >= len(best):
                best = list(range(first, last + 1))
    return best


def _lines_up(label: Word, below: Word) -> bool:
    """Return whether a label lies within the width of what is below it, or is aligned with that."""
    if below.left <= label.left and label.right <= below.right:
        return True
    offsets = (label.left - below.left, label.centre - below.centre, label.right - below.right)
    return min(map(abs, offsets)) < label.height / 2
