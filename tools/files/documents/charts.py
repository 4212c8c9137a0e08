"""Read a chart in a Word, PowerPoint or Excel file as tables of the data that it plots."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from tools.files.blocks import Block
from tools.files.grid import Grid
from tools.files.package import Element
from tools.files.rows import value_text
from tools.files.sheets.formats import typed_value

_Points = dict[int, str]
"""A series' values, or their categories, by position along the axis, from 0."""


class _Series(NamedTuple):
    """One line, or one set of bars or slices."""

    name: str
    values: _Points


def chart_blocks(chart: Element) -> Iterator[Block]:
    """Yield a line with a chart's titles, then its data. Series with the same categories share a table."""
    name = _chart_name(chart)
    if axis_titles := _titles(chart, "catAx", "dateAx", "valAx"):
        yield f"[{name}; axes: {', '.join(axis_titles)}]"
    else:
        yield f"[{name}]"

    series_by_categories = defaultdict(list)
    for number, element in enumerate(chart.iter("ser"), start=1):
        series_name = " ".join(element.xpath("tx//v/text()")) or f"Series {number}"
        values = _points(element, "val//pt | yVal//pt")
        if values:
            categories = _points(element, "cat//pt | xVal//pt")
            series_by_categories[tuple(categories.items())].append(_Series(series_name, values))
        else:  # the chart has no copy of its data, and only names the cells
            cell_ranges = " ".join(element.xpath(".//f/text()"))
            yield f"{series_name} plots {cell_ranges}"
    for shared_categories, all_series in series_by_categories.items():
        yield _table(name, dict(shared_categories), all_series)


def _chart_name(chart: Element) -> str:
    """Return a name such as `Chart (bar, line) Sales by month`."""
    kinds = [series.getparent().tag.removesuffix("Chart") for series in chart.iter("ser")]
    distinct_kinds = ", ".join(dict.fromkeys(kinds))
    return " ".join([f"Chart ({distinct_kinds})", *_titles(chart, "chart")])


def _titles(chart: Element, *tags: str) -> list[str]:
    """Return the title of each element with one of these tags that has a title."""
    titles = []
    for element in chart.iter(*tags):
        if title := "".join(element.xpath("title//t/text() | title//v/text()")):
            titles.append(title)
    return titles


def _points(series: Element, path: str) -> _Points:
    """Return the points at `path`. Categories on several levels are joined, as in `2024 / May`."""
    points: _Points = {}
    for point in series.xpath(path):
        position = int(point.get("idx", 0))
        text = _point_text(point)
        if position in points:  # the innermost level comes first
            text = f"{text} / {points[position]}"
        points[position] = text
    return points


def _point_text(point: Element) -> str:
    """Return a point's value. A date is stored as a number, and only its format tells that it is one."""
    text: str = point.findtext("v") or ""
    point_list = point.getparent()
    is_number = point_list.tag.startswith("num") and text.lstrip("-")[:1].isdigit()
    if not is_number:
        return text
    return value_text(typed_value(float(text), point_list.findtext("formatCode")))


def _table(name: str, categories: _Points, all_series: list[_Series]) -> Grid:
    """Return a table with a row for each category, and a column for each series."""
    header = ["Category"]
    positions: set[int] = set()
    for series in all_series:
        header.append(series.name)
        positions.update(series.values)

    rows = [header]
    for position in sorted(positions):
        category = categories.get(position, str(position + 1))
        values = [series.values.get(position, "") for series in all_series]
        rows.append([category, *values])
    return Grid.from_texts(rows, name, header_rows=1)
