"""Cut a picture into labelled, enlarged cells, for the look tool's `grid`. Runs in the worker."""

import math
from dataclasses import dataclass
from typing import Any

from PIL import Image, ImageDraw

from tools.media.grid_lines import find_grid
from tools.media.zoom import MAX_ZOOM, region_of
from tools.support.context import ToolError

MAX_CELLS_A_SIDE = 30
_MAX_LABEL_CHARS = 12
_MOST_SHEETS = 4
_CELLS_PER_SHEET = 25  # with more, a provider's own scaling makes each one small again
_SHEET_SIDE = 2000
_ENLARGED_CELL_SIDE = 256
_GAP = 8
_LABEL_HEIGHT = 40
_SMALL_LABEL_HEIGHT = 20
_LABEL_TEXT_SHARE = 0.75  # of the label's height
_LETTER_WIDTH = 0.6  # as a share of the font's size
_GROUND = (40, 40, 40)
_HOW_TO_GIVE_IT = (
    f"grid is a number of cells a side, or [rows, columns], each from 1 to {MAX_CELLS_A_SIDE}. "
    "Labels can stand for a number, from the top and from the left: grid=['321', 'abc']."
)


@dataclass(frozen=True)
class GridCell:
    label: str
    image: Image.Image


@dataclass(frozen=True)
class Grid:
    about: str
    """How it was cut, for the model."""
    rows: list[list[GridCell]]


def cut(image: Image.Image, grid: Any, box: list[float] | None) -> Grid:
    """Return the cells of the grid that is found in the picture or its box, or else equal parts of that."""
    labels = _labels(grid)
    row_count = len(labels)
    column_count = len(labels[0])
    given = region_of(box, *image.size)
    found = find_grid(image, row_count, column_count, given)
    region = found or given
    xs = _cuts(region.left * image.width, region.right * image.width, column_count)
    ys = _cuts(region.top * image.height, region.bottom * image.height, row_count)

    rows = []
    for row, row_labels in enumerate(labels):
        cells = []
        for column, label in enumerate(row_labels):
            cells.append(GridCell(label, image.crop((xs[column], ys[row], xs[column + 1], ys[row + 1]))))
        rows.append(cells)

    about = (
        f"Cut into {row_count} rows of {column_count} cells, each under its label: "
        f"{labels[0][0]} is top left, and {labels[-1][-1]} bottom right. "
        f"In pixels, box={[xs[0], ys[0], xs[-1], ys[-1]]}"
    )
    if found:
        return Grid(f"{about}, where the grid's lines are.", rows)
    return Grid(f"{about}. No lines of such a grid were found, so if the cells are off, give box=.", rows)


def _cuts(start: float, end: float, count: int) -> list[int]:
    if end - start < count:
        raise ToolError(f"That is too few pixels for {count} cells.")
    return [math.floor(start + (end - start) * number / count + 0.5) for number in range(count + 1)]


def _labels(grid: Any) -> list[list[str]]:
    """Return each cell's label, row by row: r2c3 if the grid is given by counts, and c2 if by labels."""
    match grid:
        case [rows, columns]:
            pass
        case int():
            rows = columns = grid
        case _:
            raise ToolError(_HOW_TO_GIVE_IT)
    row_names = _names(rows, prefix="r")
    column_names = _names(columns, prefix="c")
    labels = []
    for row in row_names:
        if isinstance(rows, str) and isinstance(columns, str):
            labels.append([column + row for column in column_names])  # as on a chessboard or a map
        elif isinstance(rows, int) and isinstance(columns, int):
            labels.append([row + column for column in column_names])
        else:
            labels.append([f"{row} {column}" for column in column_names])
    return labels


def _names(count_or_names: Any, prefix: str) -> list[str]:
    if isinstance(count_or_names, int) and 1 <= count_or_names <= MAX_CELLS_A_SIDE:
        return [f"{prefix}{number}" for number in range(1, count_or_names + 1)]
    if isinstance(count_or_names, str | list) and 1 <= len(count_or_names) <= MAX_CELLS_A_SIDE:
        return [str(name)[:_MAX_LABEL_CHARS] for name in count_or_names]
    raise ToolError(_HOW_TO_GIVE_IT)


def sheets(grid: Grid, most: int) -> list[Image.Image]:
    """Return at most so many pictures, each with a block of the cells as they lie in the grid."""
    height = len(grid.rows)
    width = len(grid.rows[0])
    sheet_count = 1
    while height * width > _CELLS_PER_SHEET and sheet_count * 2 <= min(most, _MOST_SHEETS):
        sheet_count *= 2
        if height >= width:
            height = math.ceil(height / 2)
        else:
            width = math.ceil(width / 2)

    pictures = []
    for top in range(0, len(grid.rows), height):
        for left in range(0, len(grid.rows[0]), width):
            block = [row[left : left + width] for row in grid.rows[top : top + height]]
            pictures.append(_sheet(block))
    return pictures


def _sheet(block: list[list[GridCell]]) -> Image.Image:
    most_width = _SHEET_SIDE // len(block[0]) - _GAP
    most_height = _SHEET_SIDE // len(block) - _GAP
    label_height = _LABEL_HEIGHT
    if most_height < 4 * _LABEL_HEIGHT:
        label_height = _SMALL_LABEL_HEIGHT
    width, height = _cell_size(block[0][0].image, most_width, most_height - label_height)

    longest_label = max(len(cell.label) for row in block for cell in row)
    font_size = label_height * _LABEL_TEXT_SHARE
    column_width = min(max(width, math.ceil(longest_label * font_size * _LETTER_WIDTH)), most_width)
    font_size = min(font_size, column_width / (longest_label * _LETTER_WIDTH))
    row_height = label_height + height

    size = (len(block[0]) * (column_width + _GAP), len(block) * (row_height + _GAP))
    sheet = Image.new("RGB", size, _GROUND)
    draw = ImageDraw.Draw(sheet)
    for row, cells in enumerate(block):
        for column, cell in enumerate(cells):
            left = column * (column_width + _GAP) + _GAP // 2
            top = row * (row_height + _GAP) + _GAP // 2
            draw.text((left, top + label_height), cell.label, "yellow", anchor="ld", font_size=font_size)
            enlarged = cell.image.resize((width, height), Image.Resampling.LANCZOS)
            sheet.paste(enlarged, (left, top + label_height))
    return sheet


def _cell_size(cell: Image.Image, most_width: int, most_height: int) -> tuple[int, int]:
    wanted_zoom = max(_ENLARGED_CELL_SIDE / min(cell.size), 1)
    zoom = min(wanted_zoom, MAX_ZOOM, most_width / cell.width, most_height / cell.height)
    return max(int(cell.width * zoom), 1), max(int(cell.height * zoom), 1)
