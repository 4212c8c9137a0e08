"""What a person sees is what the model gets: symbol fonts, coloured parts of cells, and whole fills."""

import io

import docx
import pptx
import pytest
import xlsxwriter
import xlwt
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from tools.files.symbol_fonts import as_seen


@pytest.mark.parametrize(
    ("text", "font", "seen"),
    [
        ("5 m\xa0\xb3 \uf061", "Symbol", "5 μ\xa0≥ α"),
        ("D", "ABCDEF+SymbolMT", "Δ"),
        ("R£TPO", "Wingdings 2", "☑☐☒✓✗"),
        ("þ¨üûŸ", "'Wingdings', serif", "☑☐✓✗•"),
        ("4", "Monotype Sorts", "✓"),
        ("5 mg", "Segoe UI Symbol", "5 mg"),
        ("5 mg", "Arial, Symbol", "5 mg"),
    ],
)
def test_a_font_decides_what_a_character_is(text, font, seen):
    assert as_seen(text, font) == seen


def test_symbols_in_word(views):
    document = docx.Document()
    document.styles.add_style("Greek", docx.enum.style.WD_STYLE_TYPE.CHARACTER).font.name = "Symbol"
    dose = document.add_paragraph("5 ")
    dose.add_run("m").font.name = "Symbol"
    dose.add_run("g of ")
    dose.add_run("b", style="Greek")
    inserted = [
        '<w:sym w:font="Wingdings 2" w:char="F052"/>',
        '<w:sym w:font="Wingdings 2" w:char="00A3"/>',
        '<w:instrText>SYMBOL 179 \\f "Symbol" \\s 12</w:instrText>',
        '<w:sym w:font="MT Extra" w:char="F06C"/>',
    ]
    document.add_paragraph()._p.append(parse_xml(f"<w:r {nsdecls('w')}>{''.join(inserted)}</w:r>"))
    assert views("a.docx", document).text().splitlines() == [
        "5 μg of β",
        "☑☐≥[symbol 108 of the font MT Extra]",
    ]


def test_symbols_and_ticked_bullets_on_a_slide(views):
    deck = pptx.Presentation()
    shape = deck.slides.add_slide(deck.slide_layouts[6]).shapes.add_textbox(0, 0, 9, 9)
    paragraph = shape.text_frame.paragraphs[0]
    typed, inserted = paragraph.add_run(), paragraph.add_run()
    typed.text, typed.font.name = "D", "Symbol"
    inserted.text = " 5 \uf06dg"

    def add(parent, tag, **attributes):
        parent.append(parent.makeelement(pptx.oxml.ns.qn(tag), attributes))

    add(inserted._r.get_or_add_rPr(), "a:sym", typeface="Symbol")
    add(paragraph._p.get_or_add_pPr(), "a:buFont", typeface="Wingdings")
    add(paragraph._p.get_or_add_pPr(), "a:buChar", char="þ")
    assert views("a.pptx", deck).text().endswith("- ☑ Δ 5 μg")


@pytest.mark.parametrize(
    "markup",
    [
        '<p>5 <font face="Symbol">m</font>g',
        "<style>.greek {font-family: Symbol, serif}</style><p>5 <span class=greek>m</span>g",
        "<p style='font: 12pt Symbol'>5 m<span style='font:7.0pt \"Times New Roman\"'>g</span>",
        "<p>5 <font face=Symbol><font face=Symbol>m</font></font><font face='Segoe UI Symbol'>g</font>",
    ],
)
def test_symbols_on_a_page(views, markup):
    assert views("a.html", markup).text() == "5 μg"


@pytest.mark.parametrize(
    "micro",
    [
        r"{\f1 m}",
        r"\f1\'6d\f0 ",
        r"{\f1\u-3987\'3f}",
        r"\f1 m\plain ",
        r'{\field{\*\fldinst SYMBOL 109 \\f "Symbol" \\s 12}{\fldrslt\f1}}',
        r'{\field{\*\fldinst {\rtlch SYMBOL 109 \\f "Symbol"}}{\fldrslt}}',
    ],
)
def test_symbols_in_rtf(views, micro):
    fonts = r"{\fonttbl{\f0\fcharset0 Arial;}{\f1\froman\fcharset2{\*\panose 0505}Symbol;}}"
    assert views("a.rtf", r"{\rtf1\ansi" + fonts + "5 " + micro + "g}").text() == "5 μg"


ODF_STYLES = """<font-face-decls><font-face name="F1" font-family="Symbol"/></font-face-decls>
  <automatic-styles><style name="greek"><text-properties font-name="F1"/></style>
  <style name="red"><text-properties color="#ff0000"/></style>
  <style name="box"><text-properties font-family="'Wingdings 2'"/></style>
  <style name="yellow"><table-cell-properties background-color="#ffff00"/></style></automatic-styles>"""
ODF_DOSE = '<p>5 <span style-name="greek">m</span>g</p>'


def odf(zipped, body):
    content = f"<document-content>{ODF_STYLES}<body>{body}</body></document-content>"
    return zipped({"mimetype": "", "content.xml": content})


def test_symbols_in_an_open_document(views, zipped):
    assert views("a.odt", odf(zipped, f"<text>{ODF_DOSE}</text>")).text() == "5 μg"


def xlsx(zipped):
    with xlsxwriter.Workbook(saved := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        yellow = book.add_format({"bg_color": "#FFFF00"})
        sheet.set_row(1, None, yellow)
        sheet.set_column("E:E", None, yellow)
        sheet.write_rich_string("A1", "5 ", book.add_format({"font_name": "Symbol"}), "m", "g")
        sheet.write("B1", "R", book.add_format({"font_name": "Wingdings 2"}))
        sheet.write_rich_string("C1", "paid ", book.add_format({"font_color": "#FF0000"}), "late")
        sheet.write("A2", "plain", book.add_format())
    return saved.getvalue()


def xls(zipped):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Old")
    yellow = xlwt.easyxf("pattern: pattern solid, fore_colour yellow")
    sheet.row(1).set_style(yellow)
    sheet.col(4).set_style(yellow)
    sheet.write_rich_text(
        0, 0, ["5 ", ("m", xlwt.easyfont("name Symbol")), ("g", xlwt.easyfont("name Arial"))]
    )
    sheet.write(0, 1, "R", xlwt.easyxf("font: name Wingdings 2"))
    sheet.write_rich_text(0, 2, ["paid ", ("late", xlwt.easyfont("colour red"))])
    sheet.write(1, 0, "plain")
    return book


def ods(zipped):
    table = f"""<table name="Open"><table-row><table-cell>{ODF_DOSE}</table-cell>
      <table-cell style-name="box"><p>R</p></table-cell>
      <table-cell><p>paid <span style-name="red">late</span></p></table-cell></table-row>
      <table-row><table-cell><p>plain</p></table-cell>
      <table-cell style-name="yellow" number-columns-repeated="16383"/></table-row>
      <table-row number-rows-repeated="1048574"><table-cell number-columns-repeated="4"/>
      <table-cell style-name="yellow"/></table-row></table>"""
    return odf(zipped, f"<spreadsheet>{table}</spreadsheet>")


@pytest.mark.parametrize("make", [xlsx, xls, ods])
def test_a_sheets_symbols_coloured_parts_and_whole_fills(views, zipped, make):
    file = views(f"a.{make.__name__}", make(zipped))
    cells = file.cells()
    assert [cells[at]["value"] for at in ("A1", "B1", "C1")] == ["5 μg", "☑", "paid late"]
    assert cells["C1"]["font"] == 'FF0000 red in "late"'
    assert [cells[at]["colour"] for at in ("A2", "B2", "C1", "E1")] == [None, "yellow", None, "yellow"]
    assert 'Font FF0000 red in "late": C1' in file.text()


def test_a_calculated_tick(views):
    with xlsxwriter.Workbook(saved := io.BytesIO()) as book:
        book.add_worksheet().write("A1", '=IF(1<2,"ü","û")', book.add_format({"font_name": "Wingdings"}))
    assert views("a.xlsx", saved.getvalue()).cells()["A1"]["value"] == "✓"


def test_white_rows_say_nothing(views):
    with xlsxwriter.Workbook(saved := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        white = book.add_format({"bg_color": "#FFFFFF"})
        for row in range(250):
            sheet.set_row(row, None, white)
        sheet.write_row("A1", ["oil", 4])
    file = views("a.xlsx", saved.getvalue())
    assert "Fill" not in file.text() and list(file.cells()) == ["A1", "B1"]
