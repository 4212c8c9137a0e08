import io
import re
import struct
from datetime import date, datetime, time, timedelta

import openpyxl
import pytest
import xlsxwriter
import xlwt
from hypothesis import given
from hypothesis import strategies as st
from msoffcrypto.format.ooxml import OOXMLFile
from openpyxl.styles import Color, PatternFill
from openpyxl.utils import rows_from_range

from tools import ToolError
from tools.builtin import cells, read, tables
from tools.files.colours import colour_name
from tools.files.grid.addresses import position, ranges
from tools.files.sheets.formats import typed_value


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


def test_a_merged_title_above_the_header_with_na_and_euros(context, put):
    book = workbook(["Fruit prices"], [], ["Country", "Code", "Price"], ["Namibia", "NA", 12.5])
    book.active.merge_cells("A1:C1")
    book.active["C4"].number_format = '#,##0.00\\ "€"'
    name = put("prices.xlsx", book)
    assert read(context, name).splitlines() == [
        "## Sheet (A1:C4)",
        "Merged: A1:C1",
        'Format #,##0.00 "€": C4',
        "A1: Fruit prices",
        "|3|A:Country|B:Code|C:Price|",
        "|4|Namibia|NA|12.5|",
    ]
    (table,) = tables(context, name)
    assert (table["columns"], table["rows"]) == (["Country", "Code", "Price"], [["Namibia", "NA", 12.5]])
    assert cells(context, name)["C4"]["format"] == '#,##0.00 "€"'


def test_fills_on_empty_cells_from_hex_theme_and_palette(context, put):
    book = workbook(["START"])
    for address, colour in {
        "B1": "00FF00",
        "B2": "00FF00",
        "C3": Color(theme=4),
        "D1": Color(indexed=13),
    }.items():
        book.active[address].fill = PatternFill("solid", colour)
    name = put("map.xlsx", book)
    assert {"Fill 00FF00 green: B1:B2", "Fill 4F81BD blue (theme 4): C3", "Fill FFFF00 yellow: D1"} <= set(
        read(context, name).splitlines()
    )
    green = [(c["row"], c["col"]) for c in cells(context, name).values() if c["colour"] == "green"]
    assert green == [(1, 2), (2, 2)]


def test_formulas_comments_drawings_and_what_is_hidden(text_of, png):
    with xlsxwriter.Workbook(saved := io.BytesIO()) as book:
        sheet = book.add_worksheet("Sums")
        sheet.write_row(0, 0, ["n", "double"])
        for row in (2, 3, 4):
            sheet.write(f"A{row}", row)
            sheet.write_formula(f"B{row}", f"=A{row}*2", value=row * 2)
        sheet.write_comment("A2", "checked twice")
        sheet.insert_textbox("D2", "Mind the gap")
        sheet.insert_image("D9", "dot.png", {"image_data": io.BytesIO(png)})
        sheet.write_url("A6", "https://example.org/", string="source")
        sheet.set_row(2, options={"hidden": True})
        chart = book.add_chart({"type": "pie"})
        chart.add_series({"name": "Doubles", "categories": "=Sums!A2:A4", "values": "=Sums!B2:B4"})
        sheet.insert_chart("H1", chart)
        book.add_worksheet("Secret").hide()
    assert {
        "|4|4|8|",
        "B2 =A2*2 -> 4 (copied to B3:B4)",
        "Comment on A2: checked twice",
        "At D2: [Text box] Mind the gap",
        "At D9: [Picture sums_xlsx/image1.png: dot.png]",
        "Link on A6: https://example.org/",
        "Hidden rows: 3",
        "At H1: [Chart (pie)]",
        "|Category|Doubles|",
        "## Secret (no values; hidden sheet)",
    } <= set(text_of("sums.xlsx", saved.getvalue()).splitlines())


def test_shared_formulas_are_shifted(context, put, zipped):
    def share(xml):
        xml = xml.replace(b"<f>A1*2</f>", b'<f t="shared" ref="B1:B2" si="0">A1*2</f>')
        return xml.replace(b"<f>0</f>", b'<f t="shared" si="0"/>')

    name = put("a.xlsx", zipped({"xl/worksheets/sheet1.xml": share}, workbook([1, "=A1*2"], [2, "=0"])))
    assert cells(context, name)["B2"]["formula"] == "=A2*2"


def test_strict_workbooks(text_of, zipped):
    def strict(xml):
        xml = xml.replace(b"schemas.openxmlformats.org", b"purl.oclc.org/ooxml")
        return re.sub(rb"(spreadsheetml|officeDocument)/2006", rb"\1", xml)

    parts = dict.fromkeys(["xl/workbook.xml", "xl/styles.xml", "xl/worksheets/sheet1.xml"], strict)
    assert "|1|pear|7|" in text_of("strict.xlsx", zipped(parts, workbook(["pear", 7])))


def test_a_font_that_breaks_the_schema_costs_nothing(text_of, zipped):
    odd_font = {"xl/styles.xml": lambda xml: xml.replace(b'<family val="2"', b'<family val="34"')}
    content = zipped(odd_font, workbook(["due", date(2024, 2, 29)]))
    with pytest.raises(ValueError, match="could not read stylesheet"):
        openpyxl.load_workbook(io.BytesIO(content))
    assert "2024-02-29" in text_of("odd.xlsx", content)


def test_an_inline_string_that_is_stored_like_a_number(text_of, zipped):
    inline = {"xl/worksheets/sheet1.xml": lambda xml: xml.replace(b't="n"><v>7', b't="inlineStr"><v>pear')}
    assert "|1|5|pear|" in text_of("a.xlsx", zipped(inline, workbook([5, 7])))


def test_values_keep_their_types(table_of):
    row = [date(2024, 2, 29), datetime(2024, 1, 2, 3, 4), time(9, 30), timedelta(hours=30), True, "007", 0.25]
    book = workbook(list("abcdefgh"), [*row, 501])
    book.active["H2"].number_format = "00000"
    assert table_of("types.xlsx", book)["rows"] == [[*row, "00501"]]


def test_a_label_merged_down_belongs_to_each_row(table_of):
    book = workbook(["Shop", "Sold"], ["North", 1], [None, 2], ["Total", 3])
    book.active.merge_cells("A2:A3")
    table = table_of("shops.xlsx", book)
    assert table["rows"] == [["North", 1], ["North", 2], ["Total", 3]]
    assert "rows[2] are totals" in table["notes"][-1]


def test_merged_headings_name_the_columns_under_them(table_of):
    book = workbook(
        ["Shop", "Tea", None, "Figs"], [None, "May", "June", "May", "June"], ["North", 1, 2, 3, 4]
    )
    for area in ("A1:A2", "B1:C1", "D1:E1"):
        book.active.merge_cells(area)
    columns = table_of("shops.xlsx", book)["columns"]
    assert columns == ["Shop", "Tea / May", "Tea / June", "Figs / May", "Figs / June"]


def test_choosing_a_sheet(context, put):
    book = workbook(["first"])
    book.create_sheet("Later")["C2"] = 5
    name = put("two.xlsx", book)
    assert cells(context, name, "later")["C2"]["value"] == cells(context, name, 1)["C2"]["value"] == 5
    with pytest.raises(ToolError, match="has: Sheet, Later"):
        cells(context, name, "Third")


def test_xls(context, put):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Old")
    sheet.write(0, 0, date(1999, 12, 31), xlwt.easyxf(num_format_str="dd/mm/yyyy"))
    sheet.write(0, 1, 4, xlwt.easyxf("font: bold on"))
    sheet.write(2, 2, None, xlwt.easyxf("pattern: pattern solid, fore_colour red"))
    sheet.write_merge(1, 1, 0, 1, "wide")
    lines = set(read(context, put("old.xls", book)).splitlines())
    assert {"|1|1999-12-31|4|", "Font bold: B1", "Fill FF0000 red: C3", "Merged: A2:B2"} <= lines


def test_ods(text_of, zipped):
    content = """<document-content><automatic-styles>
      <style name="y"><table-cell-properties background-color="#ffff00"/></style></automatic-styles>
      <body><spreadsheet><table name="Open"><table-row>
        <table-cell value-type="float" value="1.5" number-columns-repeated="2"><p>1,50</p></table-cell>
        <table-cell value-type="float" value="3" formula="of:=SUM([.A1:.B1])"><p>3</p></table-cell>
        <table-cell value-type="date" date-value="2024-05-06"><annotation><p>due</p></annotation></table-cell>
        <table-cell style-name="y"/><table-cell number-columns-repeated="16000"/>
      </table-row><table-row number-rows-repeated="1048575"><table-cell number-columns-repeated="16384"/>
      </table-row></table></spreadsheet></body></document-content>"""
    assert text_of("open.ods", zipped({"mimetype": "", "content.xml": content})).splitlines()[2:] == [
        "|1|1.5|1.5|3|2024-05-06|",
        "Fill FFFF00 yellow: E1",
        "C1 =SUM(A1:B1) -> 3",
        "Comment on D1: due",
    ]


@pytest.mark.parametrize(
    ("number", "code", "from_1904", "meaning"),
    [
        (59, "d-mmm", False, date(1900, 2, 28)),
        (61, "d-mmm", False, date(1900, 3, 1)),
        (0, "yyyy", True, date(1904, 1, 1)),
        (1.5, "[h]:mm", False, timedelta(hours=36)),
        (12, '0 "days"', False, 12),
        (12, "[Red]0.00E+00", False, 12),
        (12, "#,##0 [$kr.-406]", False, 12),
    ],
)
def test_formats_decide_what_a_number_is(number, code, from_1904, meaning):
    assert typed_value(number, code, from_1904) == meaning


def test_the_usual_palettes_have_their_usual_names():
    names = {"FFC000": "orange", "FF9900": "orange", "92D050": "green", "4A86E8": "blue", "7030A0": "purple"}
    names |= {"9900FF": "purple", "FFC0CB": "pink", "8B4513": "brown", "808080": "grey", "F478A7": "pink"}
    assert {colour: colour_name(colour) for colour in names} == names


@given(st.sets(st.tuples(st.integers(1, 6), st.integers(24, 29))))
def test_ranges_cover_each_cell_once(places):
    covered = [
        position(cell) for area in ranges(places).split() for row in rows_from_range(area) for cell in row
    ]
    assert sorted(covered) == sorted(places)


def test_cells_has_a_tables_gaps_and_merged_labels(context):
    book = workbook(["Shop", "Sold", "Left"], ["North", 1, 5], [None, None, 6])
    book.active.merge_cells("A2:A3")
    book.save(context.workspace / "shops.xlsx")
    found = cells(context, "shops.xlsx")
    assert [found[at]["value"] for at in ("A3", "B3", "C3")] == ["North", None, 6]


def test_a_long_sheet_mentions_its_colours_before_its_rows(context):
    book = workbook(["Shop", "Sold"], *(["North", n] for n in range(80)))
    book.active["B70"].fill = PatternFill("solid", fgColor="FF0000")
    book.save(context.workspace / "shops.xlsx")
    assert "coloured" in read(context, "shops.xlsx").partition("|")[0]


def test_a_raised_or_struck_part_of_a_cell_is_marked(text_of):
    with xlsxwriter.Workbook(new := io.BytesIO()) as book:
        raised, struck = book.add_format({"font_script": 1}), book.add_format({"font_strikeout": True})
        book.add_worksheet().write_rich_string(0, 0, "10", raised, "3", " or ", struck, "900")
    old = xlwt.Workbook()
    raised, struck = xlwt.easyfont("escapement superscript"), xlwt.easyfont("struck_out on")
    old.add_sheet("Old").write_rich_text(0, 0, ["10", ("3", raised), " or ", ("900", struck)])
    assert "|10^3 or ~~900~~|" in text_of("a.xlsx", new.getvalue())
    assert "|10^3 or ~~900~~|" in text_of("a.xls", old)


def xls_with(records):
    """Return the stream of an old workbook whose one sheet ends with these records."""
    book = xlwt.Workbook()
    book.add_sheet("Old").write(0, 0, "oil")
    extra = b"".join(struct.pack("<HH", kind, len(body)) + body for kind, body in records)
    stream = book.get_biff_data()
    return stream[:-4] + extra + stream[-4:]


def test_a_text_box_in_an_old_workbook(text_of, compound):
    shape = struct.pack("<5H12x4x", 0x15, 18, 6, 1, 0)
    box = [(0x5D, shape), (0x1B6, struct.pack("<10xHH4x", 7, 16)), (0x3C, b"\0In tons"), (0x3C, bytes(16))]
    assert text_of("a.xls", compound({"Workbook": xls_with(box)})).endswith("|oil|\n[Text box] In tons")


def test_an_old_workbook_with_an_odd_record_still_gives_its_values(text_of, compound):
    text = text_of("a.xls", compound({"Workbook": xls_with([(0x1C, bytes(30))])}))
    assert "values only" in text and text.endswith("|oil|")


def test_a_workbook_opens_with_excels_default_password_and_with_no_other(context, put):
    def locked(password):
        workbook(["item", "left"], ["oil", 4]).save(plain := io.BytesIO())
        OOXMLFile(plain).encrypt(password, saved := io.BytesIO())
        return saved.getvalue()

    assert tables(context, put("a.xlsx", locked("VelvetSweatshop")))[0]["rows"] == [["oil", 4]]
    with pytest.raises(ToolError, match="password-protected"):
        read(context, put("b.xlsx", locked("sesame")))


def test_tables_says_which_cells_are_struck_out(table_of):
    book = workbook(["item", "left"], ["oil", 4], ["salt", 12])
    book.active["B3"].font = openpyxl.styles.Font(strike=True)
    assert "Struck out, but in the rows: B3" in table_of("a.xlsx", book)["notes"]


def test_columns_that_merges_leave_empty_are_not_shown(text_of):
    book = workbook(["item", None, "left"], ["oil", None, 4])
    assert text_of("a.xlsx", book).endswith("|1|A:item|B|C:left|\n|2|oil||4|")
    book.active.merge_cells("A2:B2")
    assert text_of("b.xlsx", book).endswith("|1|A:item|C:left|\n|2|oil|4|")
