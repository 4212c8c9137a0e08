"""Writes numbers, prices and small tables as text, in the same way for every report."""

from collections.abc import Sequence

TextTable = Sequence[Sequence[str]]
"""Lines of cells. The first line is the header."""
_MOST_NAMES_LISTED = 8
_ROUNDS_TO_ZERO = 0.0005
"""A change in accuracy up to this size would be shown as 0.0 points."""


def aligned(table: TextTable) -> str:
    """Return a table as text, with its columns lined up."""
    widths = []
    for column in zip(*table, strict=True):
        widths.append(max(len(cell) for cell in column))
    lines = []
    for cells in table:
        padded = [cell.ljust(width) for cell, width in zip(cells, widths, strict=True)]
        lines.append("  ".join(padded).rstrip())
    return "\n".join(lines)


def without_empty(tables: list[TextTable]) -> list[TextTable]:
    """Return the tables that have more than a header."""
    return [table for table in tables if len(table) > 1]


def percent(share: float | None) -> str:
    """Return 0.125 as `12.5%`, and None as nothing."""
    if share is None:
        return ""
    return f"{share:.1%}"


def points(change: float) -> str:
    """Return a change in accuracy, such as 0.125, as `+12.5`. A tiny one keeps enough digits for its sign."""
    if 0 < abs(change) <= _ROUNDS_TO_ZERO:
        return f"{100 * change:+.3f}"
    return f"{100 * change:+.1f}"


def number(value: float) -> str:
    """Return a large number without decimals, as in `1,234`, and a small one with up to two."""
    if abs(value) >= 100:
        return f"{value:,.0f}"
    return f"{round(value, 2):g}"


def dollars(value: float | None) -> str:
    """Return a price, such as `$12.50` or `$0.0031`. None is `unknown`."""
    if value is None:
        return "unknown"
    if 0 < value < 1:
        return f"${value:,.4f}"
    return f"${value:,.2f}"


def counted(count: int, noun: str) -> str:
    """Return a count with its noun, such as `1 task` or `2 tasks`."""
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {noun}s"


def first_few(names: Sequence[str]) -> str:
    """Return names with commas between them. A long list ends as in `g, h and 3 more`."""
    listed = ", ".join(names[:_MOST_NAMES_LISTED])
    if len(names) > _MOST_NAMES_LISTED:
        listed += f" and {len(names) - _MOST_NAMES_LISTED} more"
    return listed


def shortened(text: str, max_chars: int) -> str:
    """Return the text, or if it is too long, its start and an ellipsis."""
    if len(text) <= max_chars:
        return text
    return text[: max_chars - 1] + "…"
