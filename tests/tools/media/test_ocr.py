import cmath
import math
import sys
from types import SimpleNamespace

import numpy as np
import pypdfium2
import pytest
from PIL import Image, ImageDraw

from harness.practice.write_media import card
from tools import ToolError
from tools.builtin import look
from tools.files.ocr_layout import Word, phrases_text
from tools.media import ocr
from tools.media.media_file import media_text


def place(text, x, line):
    return Word(text, x, 30 * line, x + 10 * len(text), 30 * line + 20)


def test_columns_of_prose_are_read_in_turn():
    left = ["The tide came in at six", "and covered all the flats", "before the boats were out."]
    right = ["By noon it had gone", "and left the sand bare", "for the birds to search."]
    title = "A day on the shore, as the harbour master saw it"
    fragments = [place(title, 50, 0)]
    fragments += [place(t, x, n) for x, texts in ((0, left), (320, right)) for n, t in enumerate(texts, 1)]
    assert phrases_text(fragments[::-1]).splitlines() == [title, *left, *right]


def test_an_empty_cell_keeps_its_place():
    rows = [("Boat", "Crew", "Berth"), ("Skua", "", "12"), ("Petrel", "4", "7")]
    fragments = [place(t, 200 * x, y) for y, row in enumerate(rows) for x, t in enumerate(row) if t]
    assert phrases_text(fragments) == "| Boat | Crew | Berth |\n| Skua |  | 12 |\n| Petrel | 4 | 7 |"


@pytest.mark.heavy
@pytest.mark.parametrize("angle", [3, 90, 180])
def test_a_crooked_or_turned_table_is_read_by_rows(angle):
    table = card([("Harbour", "Boats"), ("Askray", 69), ("Brennay", 108)], (500, 400))
    text = ocr.image_text(table.rotate(angle, Image.Resampling.BICUBIC, expand=True, fillcolor="white"))
    assert text == "| Harbour | Boats |\n| Askray | 69 |\n| Brennay | 108 |"


def test_a_blank_picture_has_no_text():
    assert ocr.image_text(Image.new("1", (1, 1))) == ""


def test_a_library_that_does_not_load_is_a_tool_error(monkeypatch):
    monkeypatch.setitem(sys.modules, "rapidocr", None)
    with pytest.raises(ToolError, match="OCR is unavailable"):
        ocr._engine.__wrapped__()


def test_an_engine_that_fails_is_a_tool_error(monkeypatch):
    def exhausted(image):
        raise RuntimeError("bad allocation")

    monkeypatch.setattr(ocr, "_engine", lambda: exhausted)
    with pytest.raises(ToolError, match="SANDBOX_MEMORY_MB"):
        ocr.image_text(Image.new("L", (9, 9)))


@pytest.mark.skipif(sys.platform != "linux", reason="a Space runs on Linux")
@pytest.mark.parametrize("size", [(790, 100), (2000, 2500)])
def test_a_note_on_a_grey_ground_is_read_in_a_visitors_memory(make_context, size):
    context = make_context(sandbox_memory_mb=2048)
    image = Image.new("RGB", size, "lightgrey")
    ImageDraw.Draw(image).text((10, 30), "The ferry left with 58 crates", fill="black", font_size=36)
    image.save(context.workspace / "note.png")
    assert "58 crates" in media_text(context, context.path("note.png"), "image")


@pytest.mark.heavy
def test_a_real_scan_is_read_column_by_column(make_context, sample_files):
    context = make_context(sandbox_memory_mb=2048)
    page = pypdfium2.PdfDocument(sample_files / "ocrmypdf_linn.pdf")[0]
    page.render(scale=200 / 72).to_pil().save(context.workspace / "scan.png")
    text = media_text(context, context.path("scan.png"), "image")
    phrases = ["32 Track MIDI", "Optional remote control", "Editing", "Creating a Song", "Without Compromise"]
    assert sorted(phrases, key=text.index) == phrases
    assert "Linn Electronics" in look(context, "scan.png", box=[0, 0.85, 1, 1])


@pytest.mark.parametrize("degrees", [-2.5, -1.2, 0, 1.2])
def test_a_tilted_table_keeps_its_rows_though_its_boxes_are_level(monkeypatch, degrees):
    rows = [
        ["Boat", "Cod", "Ling", "Dab"],
        ["Skua", "", "", "12"],
        ["Tern", "4", "7", ""],
        ["Auk", "", "5", "6"],
    ]
    turn = cmath.rect(1, math.radians(degrees))
    cells = [
        (complex(650 * x, 105 * y) * turn, t) for y, row in enumerate(rows) for x, t in enumerate(row) if t
    ]
    boxes = np.array([[(at.real, at.imag)] for at, _ in cells]) + np.array(
        [(0, 0), (120, 0), (120, 65), (0, 65)]
    )
    result = SimpleNamespace(boxes=boxes, txts=[text for _, text in cells], scores=[1] * len(cells))
    monkeypatch.setattr(ocr, "_engine", lambda: lambda image: result)
    assert ocr.image_text(Image.new("L", (9, 9))).splitlines() == [f"| {' | '.join(row)} |" for row in rows]


def test_a_row_of_one_cell_does_not_end_its_table():
    rows = [("Boat", "Crew", "Berth"), ("Auk", "", ""), ("Skua", "", "12")]
    fragments = [place(t, 200 * x, y) for y, row in enumerate(rows) for x, t in enumerate(row) if t]
    assert phrases_text(fragments).splitlines()[1:] == ["| Auk |  |  |", "| Skua |  | 12 |"]


def test_columns_with_uneven_margins_and_a_narrow_gap_are_read_in_turn():
    left = ["The tide came in at six", "and covered all the flats", "before the boats were out"]
    right = ["By noon it had all gone", "and left the wet sand bare", "for the birds to search."]
    fragments = [place(text, n * 2, n) for n, text in enumerate(left)]
    fragments += [place(text, 256 + n * 2, n) for n, text in enumerate(right)]
    assert phrases_text(fragments).splitlines() == [*left, *right]


@pytest.mark.parametrize("spacing", [1, 4])
def test_a_table_of_long_cells_is_not_two_columns_of_prose(spacing):
    rows = [(f"The Wind in the Willows {n}", f"London, by Methuen and Co {n}") for n in range(4)]
    fragments = [place(t, 400 * x, spacing * y) for y, row in enumerate(rows) for x, t in enumerate(row)]
    assert phrases_text(fragments).splitlines() == [f"| {book} | {printer} |" for book, printer in rows]
