"""The colours that a sheet's rules give to its cells."""

import io
import struct
from datetime import date

import pytest
import xlsxwriter
import xlwt

ROWS = [
    ["oil", 4, date(2024, 1, 31)],
    ["Salt", 12, date(2024, 3, 1)],
    ["OIL", 0.1 + 0.2, None],
    ["figs", 7, date(2023, 5, 5)],
]
RED = {"bg_color": "#FF0000"}


def workbook(*rules, rows=ROWS):
    """Return a workbook with rules such as `("B1:B4", options, look)`, the strongest first."""
    with xlsxwriter.Workbook(saved := io.BytesIO(), {"default_date_format": "yyyy-mm-dd"}) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
        book.add_worksheet("Bo's limits").write("A1", 6)
        book.define_name("Limit", "='Bo''s limits'!$A$1")
        for area, options, look in rules:
            sheet.conditional_format(area, options | ({"format": book.add_format(look)} if look else {}))
    return saved.getvalue()


def having(cells, key, wanted):
    return " ".join(at for at, cell in cells.items() if cell.get(key) == wanted)


def compare(criteria, value):
    return {"type": "cell", "criteria": criteria, "value": value}


def formula(text):
    return {"type": "formula", "criteria": text}


@pytest.mark.parametrize(
    ("area", "options", "red"),
    [
        ("B1:B1048576", compare(">", 5), "B2 B4"),
        ("B1:B4", compare("==", 0.3), "B3"),
        ("A1:A4", compare("==", '"oil"'), "A1 A3"),
        ("A1:B1", compare(">", 5), "A1"),  # to Excel, a text is above any number
        ("B1:B4", {"type": "cell", "criteria": "between", "minimum": 7, "maximum": 4}, "B1 B4"),
        ("B1:B4", {"type": "cell", "criteria": "not between", "minimum": 4, "maximum": 7}, "B2 B3"),
        ("B1:B4", compare("<", "$B$4"), "B1 B3"),
        ("B1:B3", compare(">", "B2"), "B2"),
        ("B1:B4", compare(">=", "Limit"), "B2 B4"),
        ("C1:C4", {"type": "date", "criteria": ">=", "value": date(2024, 1, 31)}, "C1 C2"),
        ("A1:A4", {"type": "text", "criteria": "containing", "value": "L"}, "A1 A2 A3"),
        ("A1:A4", {"type": "text", "criteria": "not containing", "value": "L"}, "A4"),
        ("A1:A4", {"type": "text", "criteria": "begins with", "value": "s"}, "A2"),
        ("A1:A4", {"type": "text", "criteria": "ends with", "value": "s"}, "A4"),
        ("C1:C4", {"type": "blanks"}, "C3"),
        ("A1:A4", {"type": "duplicate"}, "A1 A3"),
        ("A1:A4", {"type": "unique"}, "A2 A4"),
        ("B1:B4", {"type": "top", "value": 2}, "B2 B4"),
        ("B1:B4", {"type": "bottom", "value": 25, "criteria": "%"}, "B3"),
        ("B1:B4", {"type": "average", "criteria": "below"}, "B1 B3"),
        ("A1:B4", formula('=$A1="oil"'), "A1 B1 A3 B3"),
        ("A1:B4", formula("=AND(MOD(ROW(),2)=0,COLUMN()=2)"), "B2 B4"),
        ("A1:A4", formula("=YEAR(C1)=2023"), "A4"),
        ("A1:A4", formula("=COUNTIF($A:$A,A1)>1"), "A1 A3"),
        ("A1:A4", formula("=B1=MAX($B$1:$B$4)"), "A2"),
    ],
)
def test_the_cells_that_a_rule_colours(views, area, options, red):
    cells = views("a.xlsx", workbook((area, options, RED))).cells()
    assert having(cells, "colour", "red") == red
    assert not any("doubt" in cell for cell in cells.values())


def test_the_strongest_rule_wins_and_may_stop_the_others(views):
    content = workbook(
        ("B1:B4", compare("==", 4) | {"stop_if_true": True}, {"italic": True}),
        ("B1:B4", compare(">", 10), RED),
        ("B1:B4", compare(">", 1), {"bg_color": "#00FF00", "bold": True}),
    )
    file = views("a.xlsx", content)
    looks = [(cell["colour"], cell["font"]) for cell in file.cells().values() if cell["col"] == 2]
    assert looks == [(None, "italic"), ("red", "bold"), (None, None), ("green", "bold")]
    assert {
        "Fill FF0000 red (conditional): B2",
        "Conditional format on B1:B4: greaterThan 10 -> fill FF0000 red",
    } <= set(file.text().splitlines())


def test_a_colour_scale(views):
    scale = {"type": "3_color_scale", "min_color": "#FF0000", "mid_color": "#FFFF00", "max_color": "#00FF00"}
    cells = views(
        "a.xlsx", workbook(("A1:A6", scale, None), rows=[[0], [5], [10], [11], [99], ["x"]])
    ).cells()
    assert [cell["colour"] for cell in cells.values()] == ["red", "orange", "yellow", "yellow", "green", None]


@pytest.mark.parametrize(
    ("options", "unsure"),
    [
        (formula("=C1<TODAY()"), "A1:A2"),
        (formula("=IFERROR(NOSUCH(A1),TRUE)"), "A1:A2"),
        ({"type": "time_period", "criteria": "last week"}, "A1:A2"),
        ({"type": "top", "value": 1}, "A1:A2"),
        (compare("<", 0), "A2"),
        (formula("=ISTEXT(A1)"), "A2"),
    ],
)
def test_a_rule_that_cannot_be_worked_out_says_so(views, options, unsure):
    file = views("a.xlsx", workbook(("A1:A2", options, RED), rows=[[1], ["=NOSUCH(1)"]]))
    assert f"Not worked out for {unsure}," in file.text()
    cells = file.cells()
    assert "doubt" in cells["A2"] and not having(cells, "colour", "red")


def test_a_rule_tests_what_is_stored_and_not_what_is_shown(views):
    with xlsxwriter.Workbook(saved := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "ü", book.add_format({"font_name": "Wingdings"}))
        sheet.write("B1", 501, book.add_format({"num_format": "00000"}))
        for area, value in (("A1", '"ü"'), ("B1", 501)):
            sheet.conditional_format(area, compare("==", value) | {"format": book.add_format(RED)})
    assert having(views("a.xlsx", saved.getvalue()).cells(), "colour", "red") == "A1 B1"


def test_a_rule_in_an_old_workbook(views, compound):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Old")
    for row, number in enumerate([4, 12]):
        sheet.write(row, 0, number)
    areas = struct.pack("<HH4HH4H", 1, 0, 0, 1, 0, 0, 1, 0, 1, 0, 0)
    has_fill, red, five = 1 << 29, 10 << 7, b"\x1e\x05\x00"
    greater_than = struct.pack("<BBHHIHHH", 1, 5, len(five), 0, has_fill, 0, 0, red) + five
    records = [
        struct.pack("<HH", kind, len(body)) + body for kind, body in ((0x1B0, areas), (0x1B1, greater_than))
    ]
    stream = book.get_biff_data()
    content = compound({"Workbook": stream[:-4] + b"".join(records) + stream[-4:]})
    assert having(views("a.xls", content).cells(), "colour", "red") == "A2"


def listed(condition):
    return f"""<conditional-formats><conditional-format target-range-address="'A b'.A1:'A b'.A3">
      <condition apply-style-name="Too high" value='{condition}' base-cell-address="'A b'.A1"/>
      </conditional-format></conditional-formats>"""


@pytest.mark.parametrize(
    ("in_style", "after_rows"),
    [
        ("", listed("&gt;5")),
        ("", listed("between(10,MAX(1;20))")),
        ("", listed("top-elements(1)")),
        ("", listed('formula-is(AND(ISNUMBER([.A1]);[.A1]&gt;[.$A$1];"a;b"&lt;&gt;"a,b"))')),
        ('<map condition="cell-content()&gt;5" apply-style-name="Too_20_high"/>', ""),
    ],
)
def test_rules_in_an_open_document(views, zipped, in_style, after_rows):
    cells = ['value-type="float" value="4">', 'value-type="float" value="12">', "><p>text</p>"]
    rows = "".join(f'<table-row><table-cell style-name="c" {cell}</table-cell></table-row>' for cell in cells)
    content = f"""<document-content><styles><style name="c" family="table-cell">{in_style}</style>
      <style name="Too_20_high" display-name="Too high"><p background-color="#ff0000"/></style></styles>
      <body><spreadsheet><table name="A b">{rows}{after_rows}</table></spreadsheet></body></document-content>"""
    file = views("a.ods", zipped({"mimetype": "", "content.xml": content}))
    assert having(file.cells(), "colour", "red") == "A2"
