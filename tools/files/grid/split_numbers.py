"""Join `$`, `(733` and `)` into one number. Accounts set them in separate cells, to line up the digits."""

from tools.files.grid.values import looks_like_value

_CLOSING_BRACKETS = {")", ")%", "%)"}
_SIGNS_AFTER = {"%", *_CLOSING_BRACKETS}
_SIGNS_BEFORE = {"$", "€", "£", "¥", "(", "$("}


def join_split_numbers(grid: list[list[str]]) -> list[list[str]]:
    """Return the grid with each sign in its number's cell, and without the columns that held only signs.

    The first row is the header, and all rows have the same length.
    """
    grid = [list(row) for row in grid]
    width = len(grid[0])
    steps = [(column, column - 1, _SIGNS_AFTER) for column in range(1, width)]
    steps += [(column, column + 1, _SIGNS_BEFORE) for column in range(width - 1)]
    dropped = set()
    for column, target, signs in steps:
        only_signs = not _has_other_content(grid, column, target, signs)
        # A column with a name or values of its own, such as a currency's, gives up only a bracket.
        movable = signs if only_signs else signs & _CLOSING_BRACKETS
        any_moved = _move_signs(grid, column, target, movable)
        if any_moved and only_signs:
            dropped.add(column)
        if column in dropped:
            _move_the_rest(grid, column, target)
    kept = [column for column in range(width) if column not in dropped]
    return [_pick(row, kept) for row in grid]


def _move_signs(grid: list[list[str]], column: int, target: int, signs: set[str]) -> bool:
    """Move a column's signs to the numbers in the `target` column. Return whether any was moved."""
    any_moved = False
    for row in grid[1:]:
        if row[column] not in signs:
            continue
        joined = _with_sign(row[target], row[column])
        if looks_like_value(joined):
            row[column] = ""
            row[target] = joined
            any_moved = True
    return any_moved


def _move_the_rest(grid: list[list[str]], column: int, target: int) -> None:
    """Empty a column. What is left in it, such as its name, fills the blank cells of the `target` column."""
    for row in grid:
        row[target] = row[target] or row[column]
        row[column] = ""


def _with_sign(number: str, sign: str) -> str:
    if sign in _SIGNS_BEFORE:
        return sign + number
    return number + sign.replace(")%", "%)")


def _has_other_content(grid: list[list[str]], column: int, target: int, signs: set[str]) -> bool:
    """Return whether a column is named by a sign, or has text that is no sign and is not in `target` too."""
    header = grid[0]
    if header[column] in signs:
        return True
    for row in grid:
        cell = row[column]
        if cell and cell != row[target] and cell not in signs:
            return True
    return False


def _pick(row: list[str], columns: list[int]) -> list[str]:
    return [row[column] for column in columns]
