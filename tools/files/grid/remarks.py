"""The lines above and below a sheet's rows: warnings, formatting, formulas and comments."""

from collections import defaultdict
from collections.abc import Iterator

from tools.files.grid.addresses import Position, address, column_ranges, moved_formula, ranges, row_ranges
from tools.files.grid.content import Content
from tools.files.grid.model import Grid
from tools.files.grid.style import Style
from tools.files.rows import value_text

_FORMULAS_SHOWN = 2000
_MERGES_SHOWN = 500
_HIDDEN_VALUES_SHOWN = 20
_LAST_CELL = (2**20, 2**14)  # all copies of a formula read the same when they are moved here


def facts(sheet: Grid) -> list[str]:
    """Return what bears on the whole sheet, such as a CSV file's separator."""
    if sheet.hidden:
        return ["hidden sheet", *sheet.facts]
    return sheet.facts


def merges(sheet: Grid) -> Iterator[str]:
    """Yield a line that lists the merged cells, if there are any."""
    if sheet.merged:
        listed = [str(area) for area in sheet.merged[:_MERGES_SHOWN]]
        if len(sheet.merged) > _MERGES_SHOWN:
            listed.append("…")
        yield f"Merged: {' '.join(listed)}"


def warnings(content: Content) -> Iterator[str]:
    """Yield the lines that go above the rows because they change what the values mean."""
    sheet = content.grid
    if content.hidden_values:
        shown = content.hidden_values[:_HIDDEN_VALUES_SHOWN]
        listed = [f"{address(at)}: {value_text(sheet.value(at))}" for at in shown]
        if len(content.hidden_values) > len(shown):
            listed.append("…")
        yield f"Hidden under merged cells, and left out: {' | '.join(listed)}"
    if sheet.hidden_rows:
        yield f"Hidden rows: {row_ranges(sheet.hidden_rows)}"
    if sheet.hidden_columns:
        yield f"Hidden columns: {column_ranges(sheet.hidden_columns)}"

    by_format: dict[str, list[Position]] = defaultdict(list)
    for style, places in sheet.styles.items():
        if style.format:
            by_format[style.format] += _with_values(sheet, places)
    yield from _range_lines("Format", by_format)

    if sheet.calculated:
        yield f"Calculated here, as the file has no saved result: {ranges(sheet.calculated)}"
    without_result = [at for at in sheet.formulas if not _has_result(sheet, at)]
    if without_result:
        yield f"Saved without a result, and could not be calculated: {ranges(without_result)}. Compute them."


def struck_out(sheet: Grid) -> Iterator[str]:
    """Yield a line that lists the struck-out values, if there are any."""
    struck = []
    for style, places in _styles_as_seen(sheet).items():
        if style.has_font("struck out"):
            struck += _with_values(sheet, places)
    if struck:
        yield f"Struck out, but in the rows: {ranges(struck)}"


def details(sheet: Grid) -> Iterator[str]:
    """Yield the lines that go below the rows: fills, fonts, formulas and comments."""
    by_fill: dict[str, list[Position]] = defaultdict(list)
    by_font: dict[str, list[Position]] = defaultdict(list)
    for style, places in _styles_as_seen(sheet).items():
        if style.shows_fill():
            by_fill[str(style.fill_text())] += places
        if style.font:
            by_font[style.font] += _with_values(sheet, places)
    yield from _range_lines("Fill", by_fill)
    yield from _whole_fill_lines(sheet)
    yield from _range_lines("Font", by_font)
    if any(style.borders for style in sheet.styles):
        yield "Borders: see cells()."
    for table in sheet.tables:
        yield f"Table {table.name}: {table.area}"
    yield from _formula_lines(sheet)
    for at, comment in sorted(sheet.comments.items()):
        yield f"Comment on {address(at)}: {comment}"


def _styles_as_seen(sheet: Grid) -> dict[Style, list[Position]]:
    """Return the places of each style, with what is painted over some cells applied."""
    if not sheet.overlays:
        return sheet.styles
    style_at = sheet.styles_by_place()
    for at, overlay in sheet.overlays.items():
        own_style = style_at.get(at) or sheet.inherited_style(at)
        style_at[at] = own_style.under(overlay)
    places = defaultdict(list)
    for at, style in style_at.items():
        places[style].append(at)
    return places


def _whole_fill_lines(sheet: Grid) -> Iterator[str]:
    """Yield a line such as `Fill FF0000 red: rows 3:5 9` for each colour that whole rows or columns have."""
    directions = [("rows", sheet.row_styles, row_ranges), ("columns", sheet.column_styles, column_ranges)]
    for direction, styles, as_ranges in directions:
        numbers_by_fill = defaultdict(list)
        for number, style in styles.items():
            if style.shows_fill():
                numbers_by_fill[style.fill_text()].append(number)
        for fill, numbers in numbers_by_fill.items():
            yield f"Fill {fill}: {direction} {as_ranges(numbers)}, where a cell has no style of its own"


def _formula_lines(sheet: Grid) -> Iterator[str]:
    """Yield each formula with its result. One that is copied to other cells is written only once."""
    places_by_formula = defaultdict(list)
    for at, formula in sheet.formulas.items():
        if _has_result(sheet, at):
            places_by_formula[moved_formula(formula, at, _LAST_CELL)].append(at)
    groups = list(places_by_formula.values())
    for first, *copies in groups[:_FORMULAS_SHOWN]:
        line = f"{address(first)} {sheet.formulas[first]} -> {value_text(sheet.value(first))}"
        if copies:
            line += f" (copied to {ranges(copies)})"
        yield line
    if len(groups) > _FORMULAS_SHOWN:
        yield "More formulas: see cells()."


def _has_result(sheet: Grid, at: Position) -> bool:
    """Return whether the formula in a cell has a result. One that has none is the cell's value itself."""
    return bool(sheet.value(at) != sheet.formulas[at])


def _with_values(sheet: Grid, places: list[Position]) -> list[Position]:
    return [at for at in places if sheet.value(at) is not None]


def _range_lines(heading: str, places_by_label: dict[str, list[Position]]) -> Iterator[str]:
    """Yield a line such as `Font bold: A1:C1` for each label that applies somewhere."""
    for label, places in places_by_label.items():
        if places:
            yield f"{heading} {label}: {ranges(places)}"
