"""Join the columns that a file has only for its layout.

Accounts set `$`, `(733` and `)` in separate cells, to line up the digits. In Word, cells whose edges do not
quite meet make columns of their own.
"""

import itertools
from collections.abc import Callable

from tools.files.grid.columns import Column
from tools.files.grid.values import looks_like_value

_CLOSING_BRACKETS = {")", ")%", "%)"}
_SIGNS_AFTER = {"%", *_CLOSING_BRACKETS}
_SIGNS_BEFORE = {"$", "€", "£", "¥", "(", "$("}
SIGNS = _SIGNS_BEFORE | _SIGNS_AFTER

AreMerged = Callable[[int, Column, Column], bool]
"""Tells whether two columns share one cell in the row with this index."""


def join_split_numbers(columns: list[Column], are_merged: AreMerged) -> list[Column]:
    """Move each sign into its number's cell. Return the columns without those that held only signs."""
    steps = [(right, left, _SIGNS_AFTER) for left, right in itertools.pairwise(columns)]
    steps += [(left, right, _SIGNS_BEFORE) for left, right in itertools.pairwise(columns)]
    dropped = set()
    for column, target, signs in steps:
        if column.number in dropped or target.number in dropped or signs.isdisjoint(column.cells):
            continue
        only_signs = not _has_other_content(column, target, signs, are_merged)
        # A column with a name or values of its own, such as a currency's, gives up only a bracket.
        movable = signs if only_signs else signs & _CLOSING_BRACKETS
        any_moved = _move_signs(column, target, movable)
        if any_moved and only_signs:
            _move_the_rest(column, target)
            dropped.add(column.number)
    return [column for column in columns if column.number not in dropped]


def join_staggered_columns(columns: list[Column], are_merged: AreMerged) -> list[Column]:
    """Join neighbours that have one name, share a cell in some row, and have two values in none."""
    kept = columns[:1]
    for previous, column in itertools.pairwise(columns):
        target = kept[-1]
        pairs = zip(target.cells, column.cells, strict=True)
        is_one_column = (
            column.name == target.name != ""
            and all(left is None or right is None for left, right in pairs)
            and any(are_merged(index, previous, column) for index in range(len(column.cells)))
        )
        if is_one_column:
            _move_the_rest(column, target)
        else:
            kept.append(column)
    return kept


def _move_signs(column: Column, target: Column, signs: set[str]) -> bool:
    """Move a column's signs to the numbers in the `target` column. Return whether any was moved."""
    any_moved = False
    for index, sign in enumerate(column.cells):
        number = target.cells[index]
        if sign not in signs or not isinstance(number, str):
            continue
        joined = sign + number if sign in _SIGNS_BEFORE else number + sign.replace(")%", "%)")
        if looks_like_value(joined):
            column.cells[index] = None
            target.cells[index] = joined
            target.has_hanging_brackets |= sign in _CLOSING_BRACKETS
            any_moved = True
    return any_moved


def _move_the_rest(column: Column, target: Column) -> None:
    """Fill the empty cells of the `target` column with those of another, which is then dropped."""
    target.name = target.name or column.name
    target.joined += [column.number, *column.joined]
    for index, cell in enumerate(column.cells):
        if target.cells[index] is None:
            target.cells[index] = cell


def _has_other_content(column: Column, target: Column, signs: set[str], are_merged: AreMerged) -> bool:
    """Return whether a column has a name of its own, or a cell that is no sign and is not `target`'s too."""
    if column.name not in ("", target.name) and not target.name.startswith(f"{column.name} / "):
        return True
    for index, cell in enumerate(column.cells):
        if cell is not None and cell not in signs and not are_merged(index, column, target):
            return True
    return False
