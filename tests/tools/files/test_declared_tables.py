"""What each format says about its own tables: their spans, headers and totals."""

import io

import docx
import pptx
import pytest
import xlsxwriter
import xlwt
from docx.oxml import OxmlElement

# No guess would take these numbers for a header.
SIZES = [["Size", "10", "25"], ["bolts", "3", "4"], ["nuts", "5", "6"]]
SIZE_ROWS = [["bolts", 3, 4], ["nuts", 5, 6]]


def filled(table, rows):
    for number, row in enumerate(rows):
        for column, text in enumerate(row):
            table.cell(number, column).text = text
    return table


def word_table(rows, style=None):
    document = docx.Document()
    return document, filled(document.add_table(len(rows), len(rows[0]), style), rows)


def slide_table(rows):
    deck = pptx.Presentation()
    shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
    return deck, filled(shapes.add_table(len(rows), len(rows[0]), 0, 0, 900, 900).table, rows)


def html_rows(rows, tag="td"):
    return "".join("<tr>" + "".join(f"<{tag}>{text}</{tag}>" for text in row) + "</tr>" for row in rows)


def odf_rows(rows):
    cells = ["".join(f"<table-cell><p>{text}</p></table-cell>" for text in row) for row in rows]
    return "".join(f"<table-row>{row}</table-row>" for row in cells)


def odf(zipped, body, **parts):
    content = f"<document-content><body>{body}</body></document-content>"
    return zipped({"mimetype": "", "content.xml": content} | parts)


@pytest.mark.parametrize(("name", "make"), [("a.docx", word_table), ("a.pptx", slide_table)])
def test_a_merged_number_counts_once_in_office_files(views, name, make):
    file, table = make([["Shop", "May", "June"], ["North", "8", ""], ["South", "", ""], ["West", "2", "3"]])
    table.cell(1, 1).merge(table.cell(2, 2))
    assert views(name, file).table()["rows"] == [["North", 8, None], ["South", None, None], ["West", 2, 3]]


def test_a_word_header_is_a_repeated_row(views):
    document, table = word_table(SIZES)
    assert len(views("plain.docx", document).table()["rows"]) == 3
    table.rows[0]._tr.get_or_add_trPr().append(OxmlElement("w:tblHeader"))
    found = views("a.docx", document).table()
    assert (found["columns"], found["rows"]) == (SIZES[0], SIZE_ROWS)


def test_a_styled_first_row_is_the_header_unless_it_has_amounts(views):
    rows = [["Stock", "", ""], ["oil", "cans", "full"], ["salt", "bags", "open"]]

    def row_count(name, content):
        return len(views(name, content).table()["rows"])

    assert row_count("styled.docx", word_table(rows, "Light List")[0]) == 2
    assert row_count("plain.docx", word_table(rows, "Table Grid")[0]) == 1  # a title and a guessed header
    deck, table = slide_table(rows)
    assert row_count("styled.pptx", deck) == 2
    table.first_row = False
    assert row_count("plain.pptx", deck) == 1
    assert row_count("amounts.pptx", slide_table(SIZES)[0]) == 3  # Office styles it in every new table


def test_a_mark_on_every_row_is_no_header(views):
    document, table = word_table([["item", "left"], ["oil", "4"], ["salt", "2"]])
    for row in table.rows:
        row._tr.get_or_add_trPr().append(OxmlElement("w:tblHeader"))
    table._tbl.addprevious(document.add_paragraph("Table 2. Stock", "Caption")._p)
    found = views("a.docx", document).table()
    assert (found["name"], found["rows"]) == ("Table 2. Stock", [["oil", 4], ["salt", 2]])


@pytest.mark.parametrize(
    "rows",
    [
        f"<thead>{html_rows(SIZES[:1])}</thead>{html_rows(SIZES[1:])}",
        html_rows(SIZES[:1], "th") + html_rows(SIZES[1:]),
        f"<tr><td>Size<th>10<th>25</tr>{html_rows(SIZES[1:])}",
        f"<tfoot>{html_rows(SIZES[2:])}</tfoot><tbody>{html_rows(SIZES[1:2])}</tbody>"
        f"<thead>{html_rows(SIZES[:1])}</thead>",
        f"<thead><tr><th rowspan=3>Size<th>10<th>25</thead><tbody>{html_rows(SIZES[1:])}</tbody>",
    ],
    ids=["thead", "th", "plain corner", "out of order", "span past the head"],
)
def test_a_pages_header(views, rows):
    found = views("a.html", f"<table><caption>Stock</caption>{rows}</table>").table()
    assert (found["name"], found["columns"], found["rows"]) == ("Stock", SIZES[0], SIZE_ROWS)


def test_a_heading_for_a_group_of_rows_names_no_column(views):
    page = f"<table>{html_rows(SIZES[:1], 'th')}<tr><th colspan=3>Steel</tr>{html_rows(SIZES[1:])}</table>"
    assert views("a.html", page).table()["columns"] == SIZES[0]


def test_a_row_without_cells_counts_in_a_span(views):
    page = "<table><tr><th>item<th>left<tr><td rowspan=2>oil<td rowspan=2>4<tr></tr><tr><td>salt<td>2</table>"
    assert views("a.html", page).table()["rows"] == [["oil", 4], ["salt", 2]]


def test_an_open_documents_header_spans_and_repeated_rows(views, zipped):
    table = f"""<table><table-header-rows>{odf_rows(SIZES[:1])}</table-header-rows>
      <table-row><table-cell><p>bolts</p></table-cell><table-cell number-rows-spanned="2"><p>8</p></table-cell>
      <table-cell><p>1</p></table-cell></table-row>
      <table-row><table-cell><p>nuts</p></table-cell><covered-table-cell/><table-cell><p>2</p></table-cell>
      </table-row><table-row number-rows-repeated="2"><table-cell><p>pins</p></table-cell>
      <table-cell number-columns-repeated="2"><p>7</p></table-cell></table-row></table>"""
    found = views("a.odt", odf(zipped, f"<text>{table}</text>")).table()
    assert found["columns"] == SIZES[0]
    assert found["rows"] == [["bolts", 8, 1], ["nuts", None, 2], ["pins", 7, 7], ["pins", 7, 7]]


@pytest.mark.parametrize(
    "declare",
    [
        lambda sheet: sheet.freeze_panes(1, 0),
        lambda sheet: sheet.autofilter("A1:C3"),
        lambda sheet: sheet.repeat_rows(0),
        lambda sheet: sheet.add_table("A1:C3", {"columns": [{"header": name} for name in SIZES[0]]}),
    ],
    ids=["frozen", "filter", "print titles", "table"],
)
def test_a_workbooks_header(views, declare):
    with xlsxwriter.Workbook(saved := io.BytesIO()) as book:
        book.add_worksheet()
        sheet = book.add_worksheet()
        for number, row in enumerate([["Size", 10, 25], *SIZE_ROWS]):
            sheet.write_row(number, 0, row)
        declare(sheet)
    found = views("a.xlsx", saved.getvalue()).table()
    assert (found["columns"], found["rows"]) == (SIZES[0], SIZE_ROWS)


def test_an_old_workbooks_frozen_header(views):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Old")
    for number, row in enumerate(SIZES):
        for column, text in enumerate(row):
            sheet.write(number, column, text)
    sheet.panes_frozen = True
    sheet.horz_split_pos = 1
    assert views("a.xls", book).table()["columns"] == SIZES[0]


FROZEN = """<settings><config-item-map-named name="Tables"><config-item-map-entry name="S">
  <config-item name="VerticalSplitMode">2</config-item><config-item name="VerticalSplitPosition">1</config-item>
  </config-item-map-entry></config-item-map-named></settings>"""


@pytest.mark.parametrize("how", ["frozen", "filter", "range", "print titles"])
def test_an_open_sheets_header(views, zipped, how):
    header = odf_rows(SIZES[:1])
    if how == "print titles":
        header = f"<table-header-rows>{header}</table-header-rows>"
    attributes = {
        "filter": 'name="__Anonymous_Sheet_DB__0" display-filter-buttons="true"',
        "range": 'name="Stock"',
    }
    database = f'<database-range {attributes.get(how, "")} target-range-address="S.A1:S.C3"/>'
    body = f"""<spreadsheet><table name="S">{header}{odf_rows(SIZES[1:])}</table>
      <database-ranges>{database}</database-ranges></spreadsheet>"""
    parts = {"settings.xml": FROZEN} if how == "frozen" else {}
    assert views("a.ods", odf(zipped, body, **parts)).table()["columns"] == SIZES[0]


def test_a_last_row_that_the_file_sets_apart_is_named(views):
    rows = [["item", "price"], ["oil", "4"], ["salt", "2"], ["Both", "3"]]
    document, in_word = word_table(rows, "Light List")
    assert "rows[2]" not in str(views("plain.docx", document).table()["notes"])
    in_word._tbl.tblPr[-1].set(docx.oxml.ns.qn("w:lastRow"), "1")
    deck, on_slide = slide_table(rows)
    on_slide.last_row = True
    page = f"<table>{html_rows(rows[:3])}<tfoot>{html_rows(rows[3:])}</tfoot></table>"
    for name, content in {"a.docx": document, "a.pptx": deck, "a.html": page}.items():
        assert "rows[2]" in str(views(name, content).table()["notes"])
