"""Join `$`, `(733` and `)` into one number. Accounts set them in separate cells, to line up the digits."""

from tools.files.values import looks_like_value

_SIGNS_AFTER = {")", "%", ")%", "%)"}
_SIGNS_BEFORE = {"$", "€", "£", "¥", "(", "$("}


def join_split_numbers(grid: list[list[str]]) -> list[list[str]]:
    """Return the grid with each sign in its number's cell, and without the columns that held only signs.

    The first row is the header, and all rows have the same length.
    """
    grid = [list(row) for row in grid]
    width = len(grid[0])
    emptied: set[int] = set()
    for column in range(1, width):
        _join_column(grid, column, column - 1, _SIGNS_AFTER, emptied)
    for column in range(width - 1):
        _join_column(grid, column, column + 1, _SIGNS_BEFORE, emptied)
    kept = [column for column in range(width) if column not in emptied]
    return [_pick(row, kept) for row in grid]


def _join_column(grid: list[list[str]], column: int, target: int, signs: set[str], emptied: set[int]) -> None:
    """Move a column's signs to the numbers in the `target` column. Add it to `emptied` if that was all."""
    has_content = _has_other_content(grid, column, target, signs)
    for row in grid[1:]:
        sign = row[column]
        if sign not in signs:
            continue
        # A column with a name or values of its own, such as a currency's, gives up only a bracket.
        if has_content and ")" not in sign:
            continue
        joined = _with_sign(row[target], sign)
        if looks_like_value(joined):
            row[column] = ""
            row[target] = joined
            if not has_content:
                emptied.add(column)
    if column in emptied:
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
