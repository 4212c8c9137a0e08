"""Formulas that were saved without a result."""

import io
import threading
import time
from collections import Counter
from datetime import date

import openpyxl
import pytest
import xlsxwriter
from openpyxl.utils.datetime import CALENDAR_MAC_1904
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.formula import ArrayFormula
from openpyxl.worksheet.table import Table

from tools.builtin import cells, read, tables
from tools.files import worker
from tools.files.sheets import formulas

RESULTS = {
    '=SUMIF(Data!A2:A4,"Ask",Data!B2:B4)': 14,
    '=SUMIFS(Data!B:B,Data!C:C,">="&DATE(2024,1,1))': 10.5,
    '=COUNTIF(Data!A2:A4,"a*")': 2,
    '=AVERAGEIF(Data!A2:A4,"ask",Data!B2:B4)': 7,
    "=MEDIAN(Data!B2:B4)": 6.5,
    "=ROUND(2.675,2)": 2.68,
    '=VLOOKUP("Elm",Data!A:B,2,FALSE)': 6.5,
    '=_xlfn.XLOOKUP("Elm",Data!A2:A4,Data!B2:B4)': 6.5,
    "=INDEX(Data!A2:A4,MATCH(MAX(Data!B2:B4),Data!B2:B4,0))": "ask",
    '=IF(A1>10,"big","small")': "big",
    '=IFERROR(1/0,"none")': "none",
    '=SUMPRODUCT((Data!A2:A4="Ask")*Data!B2:B4)': 14,
    '=MAX(IF(Data!A2:A4="Elm",Data!B2:B4))': 6.5,
    "=LEFT(Data!A2,2)&LEN(Data!A2)": "As3",
    '=TEXT(Data!C2,"yyyy-mm-dd")': "2024-01-31",
    "=Data!C3-Data!C2": 29,
    "=YEAR(Data!C4)": 2023,
    "=NETWORKDAYS(Data!C2,Data!C3)": 22,
    "=SUM(Tons)": 20.5,
    "=SUM(Calls[tons])": 20.5,
    "=Data!B2>5": False,
    "=Data!Z9": 0,
    "=1/0": "#DIV/0!",
}
NOT_CALCULATED = [
    "=NOSUCH(1)",
    "=IFERROR(NOSUCH(1),0)",
    "=IFERROR(A1,0)",
    '=COUNTIF(A1:A2,"yes")',
    "=A4+1",
    '=COUNT(INDIRECT("A1"))',
    "=A7+1",
    "=IFERROR(A7,0)",
    "=[1]Other!A1",
    "='[Last year.xlsx]Sums'!A1+[1]!Rate",
    "=Gone!A1",
    "=FLOOR(0.3,0.1)",
    "=COUNTA(UNIQUE(Data!A2:A4))",
    "=SUBTOTAL(109,Data!B2:B4)",
    "=SUM(",
    "=SUMPRODUCT(LEN(Data!A2:A4))",
    '=SUM(SUMIF(Data!A2:A4,{"Ask","Elm"},Data!B2:B4))',
    "=Data!B2:B4*2",
    "=IF(0.1+0.2=0.3,1,2)",
    '="sum "&(0.1+0.2)',
]


def workbook(texts):
    book = openpyxl.Workbook()
    book.active.title = "Bo's sums"
    for formula in texts:
        book.active.append([formula])
    data = book.create_sheet("Data")
    data.append(["port", "tons", "day"])
    data.append(["Ask", 4, date(2024, 1, 31)])
    data.append(["Elm", 6.5, date(2024, 2, 29)])
    data.append(["ask", 10, date(2023, 12, 25)])
    data.row_dimensions[3].hidden = True
    data.add_table(Table(displayName="Calls", ref="A1:C4"))
    book.defined_names["Tons"] = DefinedName("Tons", attr_text="Data!$B$2:$B$4")
    return book


def test_common_formulas_are_calculated_and_say_so(context, put):
    name = put("a.xlsx", workbook(RESULTS))
    found = list(cells(context, name).values())
    assert dict(zip(RESULTS, (cell["value"] for cell in found), strict=True)) == RESULTS
    assert all(cell["calculated"] for cell in found)
    note = f"Calculated here, as the file has no saved result: A1:A{len(RESULTS)}"
    assert note in read(context, name) and note in tables(context, name)[0]["notes"]


def test_a_doubtful_result_is_never_shown(views):
    file = views("a.xlsx", workbook([*NOT_CALCULATED, "=Data!B2*2"]))
    assert [cell["value"] for cell in file.cells().values()] == [*NOT_CALCULATED, 8]
    assert f"could not be calculated: A1:A{len(NOT_CALCULATED)}." in file.text()


def test_what_uses_an_array_that_was_not_calculated_is_not_either(views):
    book = workbook([])
    book.active["A1"], book.active["B1"] = ArrayFormula("A1:A3", "=Data!B2:B4*2"), "=SUM(A2:A3)"
    assert views("a.xlsx", book).cells()["B1"]["value"] == "=SUM(A2:A3)"


@pytest.mark.parametrize("from_1904", [False, True])
def test_a_calculated_date_is_a_date(views, from_1904):
    book = workbook(["=EDATE(Data!C2,1)", "=DATE(2024,2,29)"])
    book.active["A1"].number_format = book.active["A2"].number_format = "yyyy-mm-dd"
    if from_1904:
        book.epoch = CALENDAR_MAC_1904
    assert [cell["value"] for cell in views("a.xlsx", book).cells().values()] == [date(2024, 2, 29)] * 2


def test_the_zeros_that_xlsxwriter_saves_are_not_results(views):
    with xlsxwriter.Workbook(saved := io.BytesIO()) as book:
        book.add_worksheet().write_row("A1", [3, "=A1*2", '=IF(A1>1,"","x")', "=NOSUCH(A1)"])
    assert "|1|3|6||=NOSUCH(A1)|" in views("a.xlsx", saved.getvalue()).text()


def test_a_saved_result_is_kept(views):
    with xlsxwriter.Workbook(saved := io.BytesIO()) as book:
        book.add_worksheet().write_formula("A1", "=1+1", value=5)
    cell = views("a.xlsx", saved.getvalue()).cells()["A1"]
    assert cell["value"] == 5 and "calculated" not in cell


def test_the_library_is_asked_once_however_many_formulas_there_are(views, monkeypatch):
    class CountingBook:
        def __init__(self, book):
            self.book = book

        def __getattr__(self, name):
            calls[name] += 1
            return getattr(self.book, name)

    calls = Counter()
    trusted_results = formulas.trusted_results
    monkeypatch.setattr(
        formulas, "trusted_results", lambda book, *rest: trusted_results(CountingBook(book), *rest)
    )
    book = workbook([])
    for row in range(1, 501):
        book.active.append([row, f"=A{row}*2", "=NOSUCH(1)", f"=C{row}/SUM(C:C)"])
    assert "|500|500|1000|=NOSUCH(1)|=C500/SUM(C:C)|" in views("a.xlsx", book).text()
    costly = [count for name, count in calls.items() if name.startswith(("evaluate", "set_value"))]
    assert 0 < sum(costly) < 10  # each of these goes through the whole workbook


def test_a_calculation_that_outlasts_the_deadline_is_not_waited_for():
    class StuckBook:
        cancelled = threading.Event()
        evaluate_all = cancelled.wait
        cancel = cancelled.set

        def get_eval_plan(self, cells):
            return None

    with pytest.raises(TimeoutError):
        formulas.trusted_results(StuckBook(), {}, set(), {}, deadline=time.monotonic() + 0.05)


def test_the_values_are_still_read_when_time_runs_out(tmp_path):
    workbook(["=1+1"]).save(tmp_path / "a.xlsx")
    [text] = worker.text("a.xlsx", seconds=-1, url=None, content_type=None)
    assert "could not be calculated: A1." in text and "|3|Elm|6.5|2024-02-29|" in text
