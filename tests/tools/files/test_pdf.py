import io
import random
import re
import time
from itertools import chain
from pathlib import Path

import pypdf
import pypdfium2
import pytest
from reportlab.lib.utils import ImageReader
from reportlab.platypus import Table

from tests.tools.files.pdfs import (
    GRID,
    STOCK,
    STOCK_LINES,
    drawn,
    flowed,
    stock_by_column,
    tables_in_process,
    text_in_process,
)
from tools import ToolError
from tools.files import worker
from tools.files.input_file import InputFile
from tools.files.pdf import pdf_file


def scan_of(pdf):
    picture = ImageReader(pypdfium2.PdfDocument(pdf)[0].render(scale=3).to_pil())
    return lambda canvas: canvas.drawImage(picture, 0, 0, 595, 842)


def sideways(canvas):
    canvas.translate(595, 0)
    canvas.rotate(90)
    stock_by_column(canvas)


@pytest.mark.parametrize(
    "make",
    [
        lambda: drawn(stock_by_column),
        lambda: drawn(sideways),
        lambda: flowed(Table(STOCK)),
        lambda: flowed(Table(STOCK, style=GRID)),
    ],
    ids=["drawn column by column", "sideways", "unruled", "ruled"],
)
def test_table_rows_stay_rows(make):
    assert text_in_process(make()).splitlines() == STOCK_LINES


def test_wrapped_and_spanning_cells():
    rows = [["Shop", "Sold", ""], ["", "May", "June"], ["North\nEnd", "1", "2"], ["South", "3", "4"]]
    (table,) = tables_in_process(
        flowed(Table(rows, style=[*GRID, ("SPAN", (1, 0), (2, 0)), ("SPAN", (0, 0), (0, 1))]))
    )
    assert table["columns"] == ["Shop", "Sold / May", "Sold / June"]
    assert table["rows"] == [["North End", 1, 2], ["South", 3, 4]]


@pytest.mark.parametrize("repeat", [0, 1])
@pytest.mark.parametrize("style", [[], GRID])
def test_a_table_over_several_pages_is_one_table(repeat, style):
    rows = [[f"part {n}", n] for n in range(100)]
    (table,) = tables_in_process(flowed(Table([["Name", "N"], *rows], style=style, repeatRows=repeat)))
    assert table["rows"] == rows


def test_columns_are_read_one_after_the_other():
    lines = [f"this is line number {n} of the running story" for n in range(12)]

    def draw(canvas):
        for index, line in enumerate(lines):
            canvas.drawString(60 + 250 * (index // 6), 700 - 14 * (index % 6), line)
        canvas.drawCentredString(300, 730, "A title that runs across both of the columns")

    assert text_in_process(drawn(draw)).splitlines() == [
        "A title that runs across both of the columns",
        *lines,
    ]


def test_a_raised_digit_is_not_part_of_the_number():
    def draw(canvas):
        text = canvas.beginText(72, 700)
        text.textOut("Area 120")
        text.setFont("Helvetica", 7)
        text.setRise(5)
        text.textOut("3")
        canvas.drawText(text)

    assert text_in_process(drawn(draw)) == "Area 120^3"


def test_an_accent_that_is_drawn_over_a_letter_belongs_to_it():
    def draw(canvas):
        canvas.drawString(72, 700, "Herr Strom and Emile type ` alone")
        for accent, before in (("¨", "Herr Str"), ("´", "Herr Strom and ")):
            canvas.drawString(73 + canvas.stringWidth(before), 700 + 2 * (accent == "´"), accent)

    assert text_in_process(drawn(draw)) == "Herr Ström and Émile type ` alone"


def test_forms_comments_links_pictures_and_attachments(context, text_of, png):
    def draw(canvas):
        canvas.drawString(72, 705, "Town")
        canvas.acroForm.textfield(name="town", value="Lund", x=110, y=700, height=18)
        canvas.acroForm.checkbox(name="paid", checked=True, x=72, y=600, size=14)
        canvas.drawString(90, 603, "Paid")
        canvas.textAnnotation("ask again", Rect=(300, 300, 320, 320))
        canvas.linkURL("https://example.org/more", (72, 500, 100, 520))
        canvas.drawImage(ImageReader(io.BytesIO(png)), 72, 100, 200, 200)

    writer = pypdf.PdfWriter(clone_from=io.BytesIO(drawn(draw)))
    writer.add_attachment("extra.txt", b"inside")
    writer.write(saved := io.BytesIO())
    assert text_of("form.pdf", saved.getvalue()).splitlines()[2:] == [
        "[Has pictures: look('form.pdf', question, page=1)]",
        "Town [town: Lund]",
        "☒ Paid",
        "[Comment] ask again",
        "[Link] https://example.org/more",
        "[Attached file form_pdf/extra.txt]",
    ]
    assert (context.workspace / "form_pdf/extra.txt").read_text() == "inside"


def test_a_scan_is_read_by_ocr_in_rows(text_of):
    text = text_of("scan.pdf", drawn(scan_of(flowed(Table([STOCK[0], STOCK[1], STOCK[3]])))))
    assert "look('scan.pdf', question, page=1)" in text
    assert "|Oats|12|3|" in text


def test_a_long_scan_gives_what_it_managed_and_how_to_go_on(monkeypatch):
    clock = [0]

    def slow_ocr(image):
        clock[0] += 40
        return "some words"

    monkeypatch.setattr("tools.media.ocr.image_text", slow_ocr)
    monkeypatch.setattr(time, "monotonic", lambda: clock[0])
    Path("long.pdf").write_bytes(drawn(*[scan_of(drawn(stock_by_column))] * 3, stock_by_column))
    (first,) = worker.text("long.pdf", 60, None, None)
    assert first.count("some words") == 2
    assert "## Page 4\n|Item|" in first
    (rest,) = worker.text(re.search(r"read\('(.+)'\)", first)[1], 60, None, None)
    assert re.findall("## Page.*", rest) == ["## Page 3", "## Page 4"]
    assert "some words" in rest


def test_a_password_is_needed_only_when_it_locks_the_text(text_of):
    def protected(password):
        writer = pypdf.PdfWriter(clone_from=io.BytesIO(drawn(stock_by_column)))
        writer.encrypt(password, "owner")
        writer.write(saved := io.BytesIO())
        return saved.getvalue()

    assert "Green tea" in text_of("open.pdf", protected(""))
    with pytest.raises(ToolError, match="password-protected"):
        text_of("shut.pdf", protected("sesame"))


def some_words(chance, count):
    return ["".join(chance.choices("aeimnorstw", k=chance.randint(3, 7))) for _ in range(count)]


def justify(canvas, words, left, y, width):
    """Draw a line with its spaces stretched, so that it fills the width."""
    widths = [canvas.stringWidth(word) for word in words]
    space = (width - sum(widths)) / (len(words) - 1)
    for index, word in enumerate(words):
        canvas.drawString(left + sum(widths[:index]) + index * space, y, word)


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("by_line", [False, True], ids=["note drawn after", "drawn line by line"])
def test_justified_prose_beside_a_margin_note_stays_prose(seed, by_line):
    chance = random.Random(seed)
    lines = [some_words(chance, 6) for _ in range(8)]
    note = ["see also the", "older map of", "the north shore"]

    def draw(canvas):
        for index, line in enumerate(lines):
            justify(canvas, line, 72, 700 - 14 * index, 300)
            if by_line and index < len(note):
                canvas.drawString(470, 700 - 14 * index, note[index])
        for index, line in enumerate([] if by_line else note):
            canvas.drawString(470, 700 - 14 * index, line)

    assert text_in_process(drawn(draw)).splitlines() == [*map(" ".join, lines), *note]


@pytest.mark.parametrize("seed", range(10))
def test_a_justified_list_of_references_stays_prose(seed):
    chance = random.Random(seed)
    entries = [
        (f"[{n}]", [*some_words(chance, 5), f"{1990 + n}."], some_words(chance, 2)) for n in range(1, 7)
    ]

    def draw(canvas):
        for index, (label, full, rest) in enumerate(entries):
            canvas.drawString(72, 700 - 30 * index, label)
            justify(canvas, [*map(str.capitalize, full)], 100, 700 - 30 * index, 320)
            canvas.drawString(100, 686 - 30 * index, " ".join(rest))

    wanted = "\n".join(f"{label} {' '.join(full)}\n{' '.join(rest)}" for label, full, rest in entries)
    assert text_in_process(drawn(draw)).lower() == wanted


@pytest.mark.parametrize("seed", range(40))
def test_every_word_drawn_is_read_once_whatever_the_layout(seed):
    chance = random.Random(seed)
    places = chance.sample([(x, y) for x in range(8) for y in range(25)], chance.randint(1, 200))
    if seed % 2:
        places.sort(key=lambda place: place if seed % 4 == 1 else place[::-1])
    words = [f"{chance.choice(['', 'w', 'Word'])}{1000 + n}" for n in range(len(places))]

    def draw(canvas):
        for word, (x, y) in zip(words, places, strict=True):
            canvas.setFontSize(chance.choice([8, 10]))
            canvas.drawString(52 + 60 * x + chance.choice([0, 0, 5]), 700 - 14 * y, word)
        for _ in range(seed % 3):
            xs, ys = (sorted(chance.sample(range(size), 4)) for size in (9, 26))
            canvas.grid([50 + 60 * x for x in xs], [710 - 14 * y for y in ys])

    Path("a.pdf").write_bytes(drawn(draw))
    _, _, *blocks = pdf_file.read(InputFile(Path("a.pdf"), time.monotonic() + 60))
    texts = [block if isinstance(block, str) else " ".join(chain(*block.texts())) for block in blocks]
    assert sorted(re.findall(r"[A-Za-z]*\d+", " ".join(texts))) == sorted(words)


@pytest.mark.parametrize("style", [[], GRID, [("INNERGRID", (0, 0), (-1, -1), 0.5, "black")]])
@pytest.mark.parametrize("align", ["TOP", "MIDDLE", "BOTTOM"])
def test_wrapped_cells_keep_their_words_together(style, align):
    rows = [
        ["Port", "Main\ncargo", "Tons"],
        ["North\nEnd", "salt and\ndried\nfish", "4"],
        ["Ask", "oil", "12"],
    ]
    text = text_in_process(flowed(Table(rows, style=[*style, ("VALIGN", (0, 0), (-1, -1), align)])))
    rows_read, _, doubt = text.partition("\n[")
    assert rows_read.splitlines() == [
        "|Port|Main cargo|Tons|",
        "|North End|salt and dried fish|4|",
        "|Ask|oil|12|",
    ]
    assert bool(doubt) == (not style)  # only rules make sure of where a row ends


def test_a_lowered_digit_is_not_part_of_the_number():
    def draw(canvas):
        canvas.drawString(72, 700, "10")
        canvas.setFontSize(7)
        canvas.drawString(85.5, 697, "2")

    assert text_in_process(drawn(draw)) == "10_2"


def test_a_raised_letter_inside_a_word_and_letters_spaced_into_columns():
    def draw(canvas):
        canvas.addLiteral("BT /F1 12 Tf 72 700 Td (ab) Tj /F1 7 Tf 5 Ts (n) Tj /F1 12 Tf 0 Ts (cd) Tj ET")
        canvas.addLiteral("BT /F1 12 Tf 72 600 Td 60 Tc (YNY) Tj ET")

    assert re.findall(r"[\w^]+", text_in_process(drawn(draw))) == ["ab^n", "cd", "Y", "N", "Y"]


def test_a_thick_border_divides_cells():
    def draw(canvas):
        stock_by_column(canvas)
        canvas.drawString(72, 428, "Rye")
        for y in range(423, 514, 18):
            canvas.rect(66, y, 272, 0.5, stroke=0, fill=1)
        for x in (66, 250, 338):
            canvas.rect(x, 423, 0.5, 90, stroke=0, fill=1)
        canvas.rect(140, 495, 0.5, 18, stroke=0, fill=1)
        canvas.rect(138.75, 423, 3, 72, stroke=0, fill=1)

    assert text_in_process(drawn(draw)).splitlines() == [*STOCK_LINES, "|Rye|||"]
