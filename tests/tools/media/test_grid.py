"""look(grid=...) cuts a picture into labelled, enlarged cells."""

import numpy as np
import pytest
from PIL import Image, ImageDraw

from harness.practice.write_documents import pdf
from tools import ToolError
from tools.builtin import look
from tools.media import grid

RED = (255, 0, 0)
BOARD = [130, 90, 450, 410]


def chessboard(light="#f0d9b5", dark="#b58863"):
    """Beside a title, labels and a panel. A red piece stands on the second row, in the seventh column."""
    image = Image.new("RGB", (760, 500), "white")
    draw = ImageDraw.Draw(image)
    draw.text((20, 10), "White to move", "black", font_size=30)
    draw.rectangle([520, 60, 740, 440], outline="grey", width=2)
    for row in range(8):
        draw.text((110, 100 + 40 * row), str(8 - row), "black", font_size=16)
        for column in range(8):
            left, top = 130 + 40 * column, 90 + 40 * row
            draw.rectangle([left, top, left + 39, top + 39], [light, dark][(row + column) % 2])
    draw.ellipse([376, 136, 404, 164], RED)
    return image


def ruled(rows, columns, width, height, margin, digits=()):
    image = Image.new("RGB", (columns * width + 2 * margin, rows * height + 3 * margin), "white")
    draw = ImageDraw.Draw(image)
    for row in range(rows):
        for column in range(columns):
            left, top = margin + column * width, margin + row * height
            draw.rectangle([left, top, left + width, top + height], outline="black")
            if (row, column) in digits:
                middle = (left + width / 2, top + height / 2)
                draw.text(middle, digits[row, column], "black", anchor="mm", font_size=height // 2)
    return image


def box_of(cut):
    return [int(edge) for edge in cut.about.partition("box=[")[2].partition("]")[0].split(",")]


def red_pixels(image):
    return int((np.abs(np.int16(image) - RED).max(axis=2) < 40).sum())


@pytest.mark.parametrize(
    ("image", "cells", "box", "found"),
    [
        (chessboard(), 8, None, BOARD),
        (chessboard("white", "grey"), 8, None, BOARD),
        (chessboard(), 8, [0.19, 0.2, 0.58, 0.8], BOARD),
        (chessboard(), 4, None, BOARD),
        (chessboard().crop(BOARD), 8, None, [0, 0, 320, 320]),
        (chessboard().resize((1900, 1250)), 8, None, [edge * 2.5 for edge in BOARD]),
        (ruled(9, 9, 30, 30, margin=45), 9, None, [45, 45, 315, 315]),
        (ruled(3, 5, 90, 50, margin=20), [3, 5], None, [20, 20, 470, 170]),
    ],
)
def test_a_margin_is_left_out(image, cells, box, found):
    cut = grid.cut(image, cells, box)
    assert box_of(cut) == pytest.approx(found, abs=3) and "where the grid's lines are" in cut.about


def grainy():
    noise = np.random.default_rng(0).integers(0, 256, (40, 60, 3), np.uint8)
    return Image.fromarray(noise).resize((600, 400), Image.Resampling.BICUBIC)


@pytest.mark.parametrize(
    ("image", "cells"),
    [(grainy(), 2), (grainy(), 8), (Image.new("RGB", (90, 60)), 3), (chessboard(), 5), (chessboard(), 2)],
)
def test_without_such_lines_nothing_is_left_out(image, cells):
    cut = grid.cut(image, cells, None)
    assert box_of(cut) == [0, 0, *image.size] and "No lines" in cut.about


@pytest.mark.parametrize(
    ("cells", "label"),
    [
        (8, "r2c7"),
        (["87654321", "abcdefgh"], "g7"),
        (["12345678", "hgfedcba"], "b2"),
        ([list(range(2001, 2009)), 8], "2002 c7"),
    ],
)
def test_each_cell_has_its_label(cells, label):
    rows = grid.cut(chessboard(), cells, None).rows
    assert [cell.label for row in rows for cell in row if red_pixels(cell.image)] == [label]


@pytest.mark.parametrize(("limit", "count"), [(10, 4), (3, 2), (1, 1)])
def test_all_cells_fit_in_the_pictures_that_the_model_takes(context, shown, limit, count):
    context.models.picture_limit = limit
    chessboard().save(context.workspace / "board.jpg", quality=85)
    assert "r1c1 is top left, and r8c8 bottom right" in look(context, "board.jpg", grid=8)
    assert len(shown()) == count and all(max(image.size) <= 2000 for image in shown())
    assert sum(red_pixels(image) for image in shown()) > 20 * red_pixels(chessboard())


def test_a_vision_model_gets_the_cells_in_one_request(context):
    context.models.description = "A piece on g7."
    chessboard().save(context.workspace / "board.png")
    assert look(context, "board.png", grid=8).endswith("A piece on g7.")
    assert [len(images) for images, _ in context.models.asked] == [2]


def test_ocr_reads_each_cell_that_is_not_blank(context):
    ruled(4, 4, 90, 90, margin=40, digits={(0, 2): "58", (3, 1): "417"}).save(context.workspace / "grid.png")
    assert "\n[r1c3]\n58\n[r4c2]\n417\n" in look(context, "grid.png", grid=4)


def test_a_page_or_a_frame_can_be_cut(context, shown, record):
    (context.workspace / "report.pdf").write_bytes(pdf([[], [("Top left",)]]))
    assert "page 2 of 2" in look(context, "report.pdf", page=2, grid=[3, 2])
    record(context.workspace / "clip.mp4", [chessboard()])
    assert "where the grid's lines are" in look(context, "clip.mp4", seconds=0.5, grid=8)
    assert len(shown()) == 5
    with pytest.raises(ToolError, match="seconds=N"):
        look(context, "clip.mp4", grid=8)


@pytest.mark.parametrize("cells", [0, 31, [], [8], [8, 8, 8], [8, -1], ["", "ab"], [2.5, 2], [None, 2]])
def test_a_bad_grid_is_explained(cells):
    with pytest.raises(ToolError, match=r"\[rows, columns\]"):
        grid.cut(chessboard(), cells, None)


def test_the_smallest_and_the_largest_grids():
    with pytest.raises(ToolError, match="too few pixels"):
        grid.cut(Image.new("RGB", (4, 4)), 8, None)
    for size, cells in [((1, 1), 1), ((3000, 30), 30), ((900, 900), 30)]:
        (sheet,) = grid.sheets(grid.cut(Image.new("RGB", size), cells, None), most=1)
        assert max(sheet.size) <= 2000
