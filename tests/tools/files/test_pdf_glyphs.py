"""A PDF's text reads as a person sees it: signs, watermarks, strikes and leaders."""

import io
from pathlib import Path

import pypdf
import pytest
import reportlab
from fontTools import ttLib
from pypdf.generic import ArrayObject, DictionaryObject, NameObject, NumberObject
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont

from tests.tools.files.pdfs import STOCK_LINES, drawn, stock_by_column, tables_in_process, text_in_process
from tools.files.ocr_layout import Word, phrases_text

VERA = Path(reportlab.__file__).parent / "fonts" / "Vera.ttf"
UNREAD = "[Each \ufffd is a sign that could not be read: look('a.pdf', question, page=1)]"
MARK = "[\ufffd: look]"
# As a journal's font of signs has them: the stored character, and the glyph that is drawn for it
MISNAMED = {
    "2": "minus",
    "þ": "plus",
    "¼": "equal",
    "6": "plusminus",
    ",": "less",
    "$": "greaterequal",
    "3": "multiply",
    "8": "degree",
    "ð": "parenleft",
    "Þ": "parenright",
    "m": "mu",
    "a": "infinity",
}


@pytest.fixture(scope="module", autouse=True)
def fonts():
    font = ttLib.TTFont(VERA)
    for table in font["cmap"].tables:
        table.cmap.update({ord(stored): glyph for stored, glyph in MISNAMED.items()})
    for record in font["name"].names:
        record.string = "AdvP586B"
    font.save(saved := io.BytesIO())
    saved.seek(0)
    pdfmetrics.registerFont(TTFont("Signs", saved))
    pdfmetrics.registerFont(TTFont("Vera", VERA))


def write(canvas, x, y, text, font="Signs"):
    """Draw a line in which what stands between bars is in another font."""
    line = canvas.beginText(x, y)
    for index, part in enumerate(text.split("|")):
        line.setFont(font if index % 2 else "Helvetica", 12)
        line.textOut(part)
    canvas.drawText(line)


def with_fonts_changed(pdf, change):
    writer = pypdf.PdfWriter(clone_from=io.BytesIO(pdf))
    change(writer.pages[0]["/Resources"]["/Font"])
    writer.write(saved := io.BytesIO())
    return saved.getvalue()


def without_unicode_maps(fonts):
    for font in fonts.values():
        font.get_object().pop("/ToUnicode", None)


@pytest.mark.parametrize(
    ("stored", "seen"),
    [
        ("fell by |2|5.4% and rose by |þ|3.1%", "fell by −5.4% and rose by +3.1%"),
        ("mean 12|6|3 |ð|n |¼| 40|Þ|, p |,| 0.05", "mean 12±3 (n = 40), p < 0.05"),
        ("aged |$|65, in 2|3|4 plots at 37|8|C", "aged ≥65, in 2×4 plots at 37°C"),
    ],
)
def test_a_sign_that_has_a_false_name_is_told_by_its_shape(stored, seen):
    assert text_in_process(drawn(lambda canvas: write(canvas, 72, 700, stored))) == seen


def test_a_glyph_that_cannot_be_what_its_name_says_is_marked_and_so_are_its_fellows():
    text = text_in_process(drawn(lambda canvas: write(canvas, 72, 700, "Take 5 |m|g of the |a| form")))
    assert text.splitlines() == [UNREAD, f"Take 5 {MARK}g of the \ufffd form"]


def test_a_minus_is_never_a_digit_in_a_font_without_a_unicode_map():
    pdf = drawn(lambda canvas: write(canvas, 72, 700, "It fell by |2|5.4% and rose by |þ|3.1%"))
    line = text_in_process(with_fonts_changed(pdf, without_unicode_maps)).splitlines()[-1]
    assert line in (f"It fell by −5.4% and rose by {plus}3.1%" for plus in ("+", MARK))


def test_a_font_that_has_only_digits_or_single_letters_is_left_alone():
    stored = "Sold |1,234,567.890| of |x|, |m|, |b| and |t|, at |$5 < 6 + 7-1|"
    text = text_in_process(drawn(lambda canvas: write(canvas, 72, 700, stored, font="Vera")))
    assert text == stored.replace("|", "")


def test_a_number_with_an_unread_sign_stays_text_and_the_table_says_why():
    def draw(canvas):
        for index, (site, change) in enumerate([("Site", "Change"), ("Ask", "|m|5.4"), ("Bro", "|2|3.5")]):
            canvas.drawString(72, 700 - 16 * index, site)
            write(canvas, 200, 700 - 16 * index, change)

    (table,) = tables_in_process(drawn(draw))
    assert table["rows"] == [["Ask", f"{MARK}5.4"], ["Bro", -3.5]]
    assert any("look('a.pdf', question, page=1)" in note for note in table["notes"])


def test_a_sign_that_its_font_does_not_name_is_said_to_be_unread():
    pdf = drawn(lambda canvas: canvas.addLiteral(r"BT /F1 12 Tf 72 700 Td (\0030.93 V) Tj ET"))
    assert text_in_process(pdf).splitlines() == [UNREAD, f"{MARK}0.93 V"]


@pytest.mark.parametrize(
    ("font", "stored", "seen"),
    [("Symbol", "m", "μ"), ("SymbolMT", "m", "μ"), ("Wingdings", r"\376", "☑"), ("Wingdings2", "R", "☑")],
)
def test_a_symbol_font_gives_its_symbols(font, stored, seen):
    def add_font(fonts):
        entries = {"/Type": "/Font", "/Subtype": "/TrueType", "/BaseFont": f"/{font}"}
        entries["/Encoding"] = "/WinAnsiEncoding"
        fonts[NameObject("/S")] = DictionaryObject({NameObject(k): NameObject(v) for k, v in entries.items()})

    drawing = f"BT /F1 12 Tf 72 700 Td (Dose 5 ) Tj /S 12 Tf ({stored}) Tj /F1 12 Tf (g) Tj ET"
    pdf = with_fonts_changed(drawn(lambda canvas: canvas.addLiteral(drawing)), add_font)
    assert text_in_process(pdf).replace("µ", "μ").replace(" g", "g") == f"Dose 5 {seen}g"


def stamp(canvas, x, y, angle=0, size=40, grey=0.0, by_letter=False):
    canvas.saveState()
    canvas.translate(x, y)
    canvas.rotate(angle)
    canvas.setFontSize(size)
    canvas.setFillGray(grey)
    if by_letter:
        for index, letter in enumerate("DRAFT 2024"):
            canvas.drawString(canvas.stringWidth("DRAFT 2024"[:index]), 0, letter)
    else:
        canvas.drawString(0, 0, "DRAFT 2024")
    canvas.restoreState()


def as_artifact(draw):
    def marked(canvas):
        canvas.addLiteral("/Artifact <</Type /Pagination /Subtype /Watermark>> BDC")
        draw(canvas)
        canvas.addLiteral("EMC")

    return marked


def in_a_group(canvas):
    canvas.beginForm("stamp")
    stamp(canvas, 110, 464, size=12)
    canvas.endForm()
    canvas.doForm("stamp")


WATERMARKS = {
    "diagonal": lambda canvas: stamp(canvas, 130, 400, angle=45),
    "falling": lambda canvas: stamp(canvas, 130, 530, angle=-30),
    "letter by letter": lambda canvas: stamp(canvas, 130, 400, angle=45, by_letter=True),
    "small and tiled": lambda canvas: [stamp(canvas, x, 440, 30, 10, 0.8) for x in range(60, 400, 50)],
    "level and large": lambda canvas: stamp(canvas, 90, 455, grey=0.8),
    "artifact": as_artifact(lambda canvas: stamp(canvas, 110, 464, size=12)),
    "artifact in a group": as_artifact(in_a_group),
}


@pytest.mark.parametrize("ruled", [False, True], ids=["unruled", "ruled"])
@pytest.mark.parametrize("kind", WATERMARKS)
def test_a_watermark_is_given_apart(kind, ruled):
    def draw(canvas):
        WATERMARKS[kind](canvas)
        stock_by_column(canvas)
        if ruled:
            canvas.grid([66, 150, 230, 340], range(441, 514, 18))

    assert text_in_process(drawn(draw)).splitlines() == ["[Watermark] DRAFT 2024", *STOCK_LINES]


def test_a_heading_at_a_slant_italics_a_title_and_a_running_head_are_no_watermarks():
    def draw(canvas):
        as_artifact(lambda canvas: canvas.drawString(72, 800, "Annual report"))(canvas)
        stamp(canvas, 72, 740)
        canvas.addLiteral("BT /F1 12 Tf 1 0 0.33 1 72 700 Tm (Leaning letters) Tj ET")
        canvas.grid([66, 150, 200, 250], [560, 500, 482, 464])
        canvas.drawString(72, 505, "Item")
        for x, heading in ((165, "Sold in May"), (215, "Sold in June")):
            canvas.addLiteral(f"BT /F1 12 Tf 0.5 0.866 -0.866 0.5 {x} 505 Tm ({heading}) Tj ET")
        for y, row in ((487, ["Figs", "1", "2"]), (469, ["Oats", "3", "4"])):
            for x, text in zip((72, 165, 215), row, strict=True):
                canvas.drawString(x, y, text)

    assert text_in_process(drawn(draw)).splitlines() == [
        "Annual report",
        "DRAFT 2024",
        "Leaning letters",
        "|Item|Sold in May|Sold in June|",
        "|Figs|1|2|",
        "|Oats|3|4|",
    ]


def test_words_that_a_line_runs_through_are_struck_out():
    def draw(canvas):
        canvas.drawString(72, 700, "Meet on next Monday Friday at noon")
        for before, words, rise in (
            ("Meet on ", "next Monday", 3.5),
            ("Meet on next Monday ", "Friday", -1.5),
        ):
            left = 72 + canvas.stringWidth(before)
            canvas.line(left, 700 + rise, left + canvas.stringWidth(words), 700 + rise)
        canvas.drawString(72, 600, "3060 days")
        canvas.rect(72, 603.2, canvas.stringWidth("30"), 0.6, stroke=0, fill=1)

    assert text_in_process(drawn(draw)).splitlines() == [
        "Meet on ~~next Monday~~ Friday at noon",
        "~~30~~60 days",
    ]


LABEL_END = 200 + pdfmetrics.stringWidth("Groupe", "Helvetica", 12)
CHART_LINES = {
    "a grid line": "72 503.5 m 500 503.5 l S",
    "a line to a legend": f"{LABEL_END - 6.6} 503.5 m {LABEL_END + 4} 503.5 l S",
    "ends amid letters": "204 503.5 m 224 503.5 l S",
    "the top of a bar": f"200 400 {LABEL_END - 200} 103.5 re S",
    "a step of a curve": f"150 450 m 200 503.5 l {LABEL_END} 503.5 l 300 600 l S",
    "a tick on an axis": f"200 503.5 m {LABEL_END} 503.5 l S 200 400 m 200 600 l S",
    "dashed": f"[2 2] 0 d 200 503.5 m {LABEL_END} 503.5 l S",
    "white": f"1 G 200 503.5 m {LABEL_END} 503.5 l S",
    "a highlighter": f"12 w 200 503.5 m {LABEL_END} 503.5 l S",
}


@pytest.mark.parametrize("kind", CHART_LINES)
def test_the_lines_of_a_chart_strike_nothing_out(kind):
    def draw(canvas):
        canvas.drawString(200, 500, "Groupe")
        canvas.addLiteral(CHART_LINES[kind])

    assert text_in_process(drawn(draw)) == "Groupe"


@pytest.mark.parametrize("dot", [".", ". ", "…", "·"])
@pytest.mark.parametrize("gap", [0, 3, 40])
def test_rows_with_dot_leaders_are_a_row_each(dot, gap):
    rows = [
        ("Oats and other grain that was sold", "1,200"),
        ("Figs", "7"),
        ("Tea, with all that was left over from last year", "35"),
        ("Rye", "410"),
    ]

    def draw(canvas):
        for index, (label, number) in enumerate(rows):
            room = 260 - canvas.stringWidth(label)
            canvas.drawString(72, 700 - 13 * index, label)
            canvas.drawRightString(332, 700 - 13 * index, dot * int(room / canvas.stringWidth(dot)))
            canvas.drawString(332 + gap, 700 - 13 * index, number)

    assert text_in_process(drawn(draw)).splitlines() == [f"|{label}|{number}|" for label, number in rows]


def test_points_that_are_no_leader_stay():
    def draw(canvas):
        canvas.drawString(72, 700, "Acme Inc. " + " ." * 20 + "   .5")
        canvas.drawString(72, 600, "Well . . . it may be so...")
        for x in range(72, 400, 60):
            canvas.drawString(x, 400, "..")

    first, second, third = text_in_process(drawn(draw)).splitlines()
    assert (first, second) == ("Acme Inc. | .5", "Well . . . it may be so...")
    assert third.count("..") == 6


def test_leaders_in_a_scan_part_cells_too():
    lines = ["Oats............12", "Figs.............7", "Tea..............3"]
    phrases = [Word(text, 0, 20 * index, 300, 20 * index + 18) for index, text in enumerate(lines)]
    assert phrases_text(phrases).splitlines() == ["| Oats | 12 |", "| Figs | 7 |", "| Tea | 3 |"]


def test_a_raised_minus_is_an_exponent_and_no_range():
    pdf = drawn(lambda canvas: canvas.addLiteral("BT /F1 12 Tf 72 700 Td (10) Tj /F1 7 Tf 5 Ts (-3) Tj ET"))
    assert text_in_process(pdf) == "10^-3"


@pytest.mark.parametrize(
    ("stored", "seen"),
    [
        ("the tide rose by 25 inches in one hour", "the tide rose by 25 inches in one hour"),
        ("WKH WLGH", "\ufffd\ufffd\ufffd \ufffd\ufffd\ufffd\ufffd"),
    ],
    ids=["as old TeX has them", "places in the font's file"],
)
def test_the_codes_of_unnamed_glyphs_count_only_if_they_read_as_text(stored, seen):
    def name_glyphs_by_number(fonts):
        names = [NumberObject(33), *(NameObject(f"/G{code}x") for code in range(33, 127))]
        entries = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
        font = DictionaryObject({NameObject(key): NameObject(value) for key, value in entries.items()})
        font[NameObject("/Encoding")] = DictionaryObject({NameObject("/Differences"): ArrayObject(names)})
        fonts[NameObject("/S")] = font

    def draw(canvas):
        canvas.drawString(72, 720, "A line in an ordinary font comes first")
        canvas.addLiteral(f"BT /S 12 Tf 5 Tc 72 600 Td ({stored}) Tj ET")

    last_line = text_in_process(with_fonts_changed(drawn(draw), name_glyphs_by_number)).splitlines()[-1]
    assert last_line.replace(" ", "") == seen.replace(" ", "")
