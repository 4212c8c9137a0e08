"""What `read`, `tables` and `cells` make of a grid, whichever format it came from. They run in this process."""

import io
import random
import re
from pathlib import Path

import openpyxl
import pytest
from openpyxl.styles import Font, PatternFill
from openpyxl.worksheet.table import Table

from tools import ToolError, builtin
from tools.files import worker
from tools.files.grid import Area, Cell, DeclaredTable, Grid, Style
from tools.files.grid.as_cells import grid_cells
from tools.files.grid.as_tables import grid_tables
from tools.files.grid.as_text import grid_text
from tools.files.grid.continued import joined

SENTENCE = "These figures were collected by the harbour office in the spring."
SEEDS = 100
FRUIT = [["Figs", 4], ["Pears", 7]]


@pytest.fixture
def parse(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(view, name, content, *more):
        if hasattr(content, "save"):
            content.save(saved := io.BytesIO())
            content = saved.getvalue()
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
        return view(name, 60, None, None, *more)

    return run


def grid_of(text, *merged, kind="sheet", **declared):
    """Return a grid for `a|b;c|d`. In a sheet, whole numbers are stored as such."""
    rows = [line.split("|") for line in text.split(";")]
    grid = Grid.from_texts(rows) if kind == "table" else Grid("Sheet")
    for number, row in enumerate(rows if kind == "sheet" else [], 1):
        for column, cell in enumerate(row, 1):
            grid.put(number, column, int(cell) if cell.isdecimal() else cell)
    grid.merged += map(Area.parse, merged)
    vars(grid).update(declared)
    return grid


def only_table(text, *merged, **options):
    (table,) = grid_tables(grid_of(text, *merged, **options))
    return table


def notes(table):
    return "\n".join(table["notes"])


def column(table, index=-1):
    return [row[index] for row in table["rows"]]


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


both_kinds = pytest.mark.parametrize("kind", ["sheet", "table"])


@both_kinds
@pytest.mark.parametrize("amount", ["8", "8 kg", "$8"])
def test_a_merged_number_counts_once_in_every_view(kind, amount):
    grid = grid_of(f"Port|Ship|Crew;Ask|Ida|{amount};|Uma|;Elm|Una|{amount}", "A2:A3", "C2:C3", kind=kind)
    (table,) = grid_tables(grid)
    assert table["rows"][1] == ["Ask", "Uma", None]
    assert "rows[1] are None" in notes(table)
    assert grid_text(grid).count("8") == 2
    cells = grid_cells(grid)
    assert (cells["A3"]["value"], cells["C3"]["value"], cells["C3"]["merged"]) == ("Ask", None, "C2:C3")


def test_a_pages_merged_numbers_are_marked(parse):
    page = "<table><tr><th>Ship<th>a<th>b<tr><td>Ida<td rowspan=2>8<td>1<tr><td>Uma<td>2<tr><td>Una<td colspan=2>5"
    assert parse(worker.text, "a.html", page)[0].splitlines()[1:4] == ["|Ida|8|1|", "|Uma|↑|2|", "|Una|5|←|"]
    assert parse(worker.tables, "a.html", page)[0]["rows"] == [
        ["Ida", 8, 1],
        ["Uma", None, 2],
        ["Una", 5, None],
    ]
    assert parse(worker.cells, "a.html", page, 0)["B2"]["value"] == "8"


@both_kinds
def test_merged_years_and_titles_are_labels(kind):
    table = only_table(
        "Year|Film|Role;1957|12 Angry Men|a;||b;1960|Psycho|c;1963|Hud|d", "A2:A3", "B2:B3", kind=kind
    )
    assert table["rows"][1] == [1957, "12 Angry Men", "b"]


def test_values_under_a_merged_cell_are_not_summed():
    table = only_table("Ship|Crew;Ida|8;Uma|8;Una|3", "B2:B4")
    assert column(table) == [8, None, None]
    assert "Hidden under merged cells, and left out: B4: 3" in table["notes"]


def test_a_merge_of_a_whole_sheet_costs_nothing():
    assert only_table("a|b;1|2", "C1:XFD1048576")["rows"] == [[1, 2]]


def test_a_sign_joins_a_number_that_is_merged_over_its_column():
    table = only_table("Item|2020||;a|$|(1,733|);b|12||", "B1:D1", "B3:C3", kind="table", header_rows=1)
    assert (table["columns"], table["rows"]) == (["Item", "2020"], [["a", -1733], ["b", 12]])


@pytest.mark.parametrize(
    ("text", "values", "note"),
    [
        ("Area|Share;a|75.5;b|(82.1)", [75.5, "(82.1)"], "may mean -82.1, or 82.1"),
        ("Area|Share;a|75.5%;b|(82.1%)", [75.5, "(82.1%)"], "left as written"),
        ("Item|Net;a|100;b|(30);Total|70", [100, -30, 70], "as the totals add up so"),
        ("Item|Net;a|100;b|(30);Total|130", [100, 30, 130], "(30) was read as 30"),
        ("Item|Net;Sales|1234;Costs|(800);Profit|434", [1234, -800, 434], "as the totals add up so"),
        ("Item|Net (£m);a|100;b|(30)", [100, -30], "as in accounts"),
        ("Item|Net;Gain (loss)|(30);b|5", [-30, 5], "as in accounts"),
        ("Item|Net (£m);a|-100;b|(30)", [-100, "(30)"], "left as written"),
        ("Income|Share;Under $500|4.7;Over $500|(5.9)", [4.7, "(5.9)"], "left as written"),
        ("Income ($)|Share (%);Low|4.7;High|(5.9)", [4.7, "(5.9)"], "left as written"),
        ("Income ($)|Error;Low|(4.7);High|(5.9)", ["(4.7)", "(5.9)"], "left as written"),
        ("Group|Income ($);Low|470;|(59)", [470, "(59)"], "left as written"),
        ("Ort|Zahl;a|1.234;b|900;Summe|2.134", [1234, 900, 2134], "rows[2] are totals"),
        ("Ort|Zahl;a|1.234;b|900", [1.234, 900], "may mean 1234"),
    ],
)
def test_a_number_is_interpreted_only_on_evidence(text, values, note):
    table = only_table(text, kind="table")
    assert column(table) == values
    assert note in notes(table)


@both_kinds
@pytest.mark.parametrize(
    ("body", "totals", "doubted"),
    [
        ("Ask Ltd|30;Total Catering Ltd|70;Elm Ltd|55", None, None),
        ("Ask Ltd|90;Elm Ltd|55;Total Catering Ltd|70", None, None),
        ("Ask Ltd|30;Total Catering Ltd|70;Total|100", [2], None),
        ("a|1;b|2;c|3;d|6", None, None),
        ("a|1;b|2;Subtotal|3;c|4;d|5;Subtotal|9;Total sales|12", [2, 5, 6], None),
        ("North|;a|1;b|2;Total north|3;South|;c|4;d|5;Total south|9", [3, 7], None),
        ("Total|12;a|5;b|7", [0], None),
        ("Norway|5421;a|2210;b|3211", [0], None),
        ("a|120;b|353;Yhteenveto|473", [2], None),
        ("a|5;b|7;|12", [2], None),
        ("a|125;b|250;c|375", None, None),
        ("a|12;b|31;c|44;d|20;Harbour|107", [4], None),
        ("East|300;a|100;b|200;West|750;a|400;b|350;Grand Total|1050", [0, 3, 6], None),
        ("a|10;b|20;East|30;a|4;b|5;West|9;Total|39", [2, 5, 6], None),
        ("a|33.3;b|33.3;c|33.3;Total|100.0", [3], None),
        ("a|5;b|7;Total|20", None, [2]),
        (";".join(["a|3"] * 900 + ["Total|2700"]), [900], None),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_total_is_what_adds_up(kind, body, totals, doubted):
    found = [note.partition(",")[0] for note in only_table(f"Name|Sum;{body}", kind=kind)["notes"]]
    expected = [f"rows{totals} are totals"] * bool(totals) + [f"rows{doubted} are shown as totals"] * bool(
        doubted
    )
    assert found == [note.partition(",")[0] for note in expected]


@both_kinds
@pytest.mark.parametrize(
    ("text", "merged", "columns"),
    [
        ("|Fruit prices;|Name|Price;|Figs|4;|Pears|7", [], ["Name", "Price"]),
        ("||Fruit prices;|Name|Price;|Figs|4;|Pears|7", [], ["Name", "Price"]),
        ("Prices|;Name|Price;Figs|4;Pears|7", ["A1:B1"], ["Name", "Price"]),
        ("Prices||;Name|Kind|Price;Figs|dry|4;Pears|ripe|7", [], ["Name", "Kind", "Price"]),
        ("|Sold|;Name|May|June;Figs|1|4;Pears|2|7", ["B1:C1"], ["Name", "Sold / May", "Sold / June"]),
        (
            "Name|Sold|;|2020|2021;Figs|1|4;Pears|2|7",
            ["A1:A2", "B1:C1"],
            ["Name", "Sold / 2020", "Sold / 2021"],
        ),
        ("Name|A||B|;|x|y|x|y;Figs|1|1|1|4;Pears|2|2|2|7", [], ["Name", "A / x", "A / y", "B / x", "B / y"]),
        ("Name|Mass|Price;|kg|cents;Figs|1|4;Pears|2|7", [], ["Name", "Mass / kg", "Price / cents"]),
        ("Name|Price;Figs|4;Pears|7;Source: the office|", ["A4:B4"], ["Name", "Price"]),
        ("Name|Price;Figs|4;Pears|7;Source: the harbour office|", [], ["Name", "Price"]),
        ("Name|Sold|Sold;Kind|May|June;Figs|1|4;Pears|2|7", [], ["Name / Kind", "Sold / May", "Sold / June"]),
        (
            "Name|A||B|;|1996|up|1996|up;Figs|1|1|1|4;Pears|2|2|2|7",
            ["B1:C1", "D1:E1"],
            ["Name", "A / 1996", "A / up", "B / 1996", "B / up"],
        ),
        ("Name|May 31, 2024|May 31, 2023;Figs|1|4;Pears|2|7", [], ["Name", "May 31, 2024", "May 31, 2023"]),
        ("Name|Price;Figs|4;Name|Price;Pears|7", [], ["Name", "Price"]),
    ],
)
def test_titles_groups_and_notes_are_told_from_the_table(kind, text, merged, columns):
    table = only_table(text, *merged, kind=kind)
    assert (table["columns"], column(table)) == (columns, [4, 7])


def test_a_percentage_is_no_evidence_beside_its_count():
    table = only_table("Name|Ships|Share;a|6|0.16216;b|7|0.18919;c|13|0.35135;d|11|0.29730", kind="table")
    assert table["notes"] == []


@pytest.mark.parametrize(
    ("text", "totals"),
    [
        ("Rank|Land|Gold|Silver|Bronze|All;1|Norway|3|2|2|7;2|Italy|2|1|1|4;3|Chad|1|1|1|3", []),
        ("Topic|a|b|c|d|e;Food|2|3|10|20|15;Staff|1|1|8|22|18;Room|3|4|18|12|13", []),
        ("Name|Points|Bonus;Ann|120|15;Bob|130|20;Cy|250|35;Dee|90|10", []),
        ("School|P|W|D|L;Elm|6|4|1|1;Ash|6|3|2|1;All Saints|6|1|3|4;Oak|6|0|2|4", []),
        ("Item|a|b;Sales|5200|4800;Cost|-3100|-2900;Gross|2100|1900;Rent|-1100|-1030;Net|1000|870", [2, 4]),
        ("Name|Hours;Ann|2;Bob|3;Cy|6;Total|11;Average|3.7", [3, 4]),
        ("Ref|Paid;Order 1|45.99;Order 2|12.50;Refund 2|-12.50;Order 3|45.99", []),
        ("Day|Paid;2024-01-01|123.45;2024-01-02|67.80;2024-01-03|191.25;2024-01-04|14.10", []),
        ("Rating|Votes;Best|10;Good|20;Average|15;Poor|5", []),
    ],
    ids=lambda value: str(value)[:30],
)
def test_totals_and_averages_are_told_from_chance(text, totals):
    assert only_table(text, kind="table")["totals"] == totals


def test_a_formula_that_sums_its_own_column_counts_as_a_label_of_totals():
    text = "Name|Hours|So far;Ann|1|1;Bob|2|3;Team|3|"
    assert only_table(text, formulas={(3, 3): "=SUM(B$2:B3)"})["totals"] == []
    assert only_table(text, formulas={(4, 2): "=SUM(B2:B3)"})["totals"] == [2]


@pytest.mark.parametrize(
    "text", ["Item|Price;a|$1,200;b|$950", "Item|Price;a|1,200;b|950;Total|2,150"], ids=["currency", "total"]
)
def test_a_comma_that_has_evidence_is_not_doubted(text):
    table = only_table(text, kind="table")
    assert column(table)[0] == 1200
    assert "ambiguous" not in notes(table)


def test_a_decimal_comma_beside_decimal_points_is_doubted():
    table = only_table("Name|Rooms|Price;a|1,2|10.50;b|3,4|12.25", kind="table")
    assert "Rooms: 1,2 was read as 1.2, but may be a list" in notes(table)


def test_a_first_row_that_lacks_its_first_cell_is_not_a_line_of_units():
    table = only_table("ID|Name|Score;|Ann|absent;2|Bob|7;3|Cy|9")
    assert column(table, 1) == ["Ann", "Bob", "Cy"]


@pytest.mark.parametrize("first_row", ["Revenue:", "Fees|$|510|$|2010|$|1530|$|1260"])
def test_years_head_an_account_whose_signs_have_cells_of_their_own(first_row):
    text = f"|Quarter||||Year;|2024||2023||2024||2023;{first_row};Sales|$|51|$|42|$|153|$|126"
    table = only_table(text, "B1:E1", "F1:I1", "B2:C2", "D2:E2", "F2:G2", "H2:I2", kind="table")
    assert table["columns"][1:] == ["Quarter / 2024", "Quarter / 2023", "Year / 2024", "Year / 2023"]
    assert table["rows"][-1] == ["Sales", 51, 42, 153, 126]


def test_times_with_a_point_are_not_half_numbers():
    assert column(only_table("Stop|Leaves;Oban|08.10;Skye|10.05", kind="table")) == ["08.10", "10.05"]


@both_kinds
def test_a_shared_rank_belongs_to_each_row(kind):
    ranked = only_table("Rank|Land;1|Norway;2|Italy;|Peru;4|Chad", "A3:A4", kind=kind)
    counted = only_table("Crates|Land;1|Norway;8|Italy;|Peru;4|Chad", "A3:A4", kind=kind)
    assert [row[0] for row in ranked["rows"]] == [1, 2, 2, 4]
    assert [row[0] for row in counted["rows"]] == [1, 8, None, 4]


@pytest.mark.parametrize("heading", ["", "Juniors;"])
@pytest.mark.parametrize(("team", "bold"), [("Blue", []), ("Pink", [(1, 1), (1, 2), (1, 3)])])
def test_a_row_of_words_after_a_gap_is_no_new_header(team, bold, heading):
    text = f"Name|Team|Score;Ann|Red|5;Bob|Red|7;;{heading}Cy|{team}|absent;Dee|Blue|9;Eve|Blue|4"
    table = only_table(text, styles={Style(font="bold"): bold})
    assert [row[0] for row in table["rows"] if row[1]] == ["Ann", "Bob", "Cy", "Dee", "Eve"]


def test_a_footer_counts_as_a_label_of_totals():
    table = only_table("Name|Tons;a|5;b|7;Both|12", kind="table", footer_rows=1)
    assert "rows[2] are totals" in notes(table)


@pytest.mark.parametrize(
    ("second_row", "count"), [("(1)|(2)|(3)", 2), ("1|2|3 = 2 + 1", 2), ("Plums|1|2", 3)]
)
def test_a_row_that_numbers_the_columns_is_no_data(second_row, count):
    table = only_table(f"Name|May|June;{second_row};Figs|1|4;Pears|2|7", kind="table")
    assert len(table["rows"]) == count
    assert len(only_table("a|b|c;1|2|3;4|5|6;7|8|9")["rows"]) == 3


def test_cells_whose_edges_do_not_meet_are_one_column():
    table = only_table("Name|Price|;Figs|4|;Pears||**7**", "B1:C1", "B2:C2", kind="table")
    assert (table["columns"], table["rows"], table["area"]) == (["Name", "Price"], FRUIT, "A2:C3")


def test_bold_comes_off_a_name_of_two_lines_and_a_number_with_a_star():
    table = only_table("Name|**Net\nprice**;Figs|4;Pears|**7***", kind="table")
    assert (table["columns"], column(table)) == (["Name", "Net price"], [4, "7*"])


def test_a_first_row_without_values_stays_a_row():
    assert column(only_table("|x|y;Figs|NA|-;Pears|2|7;Plums|3|8")) == ["-", 7, 8]


@pytest.mark.parametrize(
    "declared", [{"frozen_rows": 2}, {"header_rows": 2}, {"filter_area": Area.parse("A2:C4")}]
)
def test_a_sheets_own_word_on_its_header_comes_first(declared):
    table = only_table("Made by|Ann|;Name|Town|Ship;Bo|Ask|Ida;Cy|Elm|Uma", **declared)
    assert table["columns"] == ["Name", "Town", "Ship"]
    sizes = only_table("Sizes;Name|10|25;Bo|1|2;Cy|3|4", **declared)
    assert sizes["columns"] == ["Name", "10", "25"] and "but has numbers" in notes(sizes)


@pytest.mark.parametrize("frozen_rows", [1, 3])
def test_a_frozen_title_or_row_of_data_is_no_header(frozen_rows):
    assert only_table("Prices;Name|Price;Figs|4;Pears|7", frozen_rows=frozen_rows)["rows"] == FRUIT


def test_a_note_above_a_declared_table(parse):
    book = workbook(["Checked by", "Ann"], ["Name", "Price"], *FRUIT, ["Mean", 5.5], ["Plums", 9])
    book.active.add_table(Table(displayName="Fruit", ref="A2:B5", totalsRowCount=1))
    (table,) = parse(worker.tables, "a.xlsx", book)
    assert (table["columns"], table["rows"], table["area"]) == (
        ["Name", "Price"],
        [*FRUIT, ["Mean", 5.5]],
        "A3:B5",
    )
    assert table["notes"] == [
        "A1: Checked by | B1: Ann",
        "Outside the table: A6: Plums | B6: 9",
        "rows[2] are totals, as the file declares: leave them out of sums",
    ]
    assert "|2|A:Name|B:Price|" in parse(worker.text, "a.xlsx", book)[0]


def test_a_table_beside_a_declared_one_is_not_lost():
    declared = [DeclaredTable("Fruit", Area.parse("A1:B3"), ["Name", "Price"])]
    found = grid_tables(grid_of("Name|Price||Port|Tons;Figs|4||Ask|1;Pears|7||Elm|2", tables=declared))
    assert [(table["name"], column(table)) for table in found] == [
        ("Sheet / Fruit", [4, 7]),
        ("Sheet / D1:E3", [1, 2]),
    ]


@pytest.mark.parametrize(
    ("text", "areas"),
    [
        ("Name|Price;Figs|4;Pears|7;;Ports;Port|Tons|Ships;Ask|1|2", ["A2:B3", "A7:C7"]),
        ("2020 sales;Name|Price;Figs|4;;2021 sales;Name|Price;Figs|5", ["A3:B3", "A7:B7"]),
        ("Name|Price||Port|Tons;Figs|4||Ask|1;Pears|7||Elm|2;Plums|9", ["A2:B4", "D2:E3"]),
        ("Name|Price;Figs|4;;Stone fruit;Plums|9;Dates|2", ["A2:B2 A4:B6"]),
        ("Name|a|b|c;Figs|1|2|3;;Nuts|||in tons;Pecans|1|2|3;Almonds|4|5|6", ["A2:D2 A4:D6"]),
        ("Name|Price;Figs|4;Pears|7;;Rent|2000;Plums|9", ["A2:B3 A5:B6"]),
        ("Name|Price;Figs|4;;Name|Price;Pears|7", ["A2:B2 A5:B5"]),
        ("Name|May||June|July;Figs|4||1|2;Pears|7||3|4", ["A2:B3 D2:E3"]),
        ("Account|Savings;From|2024-01-01;;Day|Payee|Sum;1|Ask|4", ["A5:C5"]),
    ],
)
def test_a_sheet_is_cut_only_where_a_new_table_starts(text, areas):
    found = grid_tables(grid_of(text))
    assert [table["area"] for table in found] == areas
    assert all(("holds 2 tables" in notes(table)) == (len(areas) == 2) for table in found)


def test_a_sheets_stacked_header_stays_above_its_columns():
    lines = grid_text(grid_of("Two\nlines;Name|Sold;|May|June;Figs|1|4;Pears|2|7", "B2:C2")).splitlines()
    assert lines[2:5] == ["A1: Two<br>lines", "Row 2: |Name|Sold||", "|3|A:Name|B:May|C:June|"]


def test_a_numbered_label_is_no_merged_number():
    text = grid_text(grid_of("01 - Name|x|y;02 - Place of birth||z", "A2:B2", kind="table"))
    assert text.endswith("|02 - Place of birth|02 - Place of birth|z|")


def test_each_table_of_a_sheet_has_its_own_header_line():
    lines = grid_text(grid_of("Name|Price;Figs|4;;Ports;Port|Tons;Ask|1")).splitlines()
    assert lines[-4:] == ["Table at A5:B6:", "A4: Ports", "|5|A:Port|B:Tons|", "|6|Ask|1|"]


def test_a_sheet_of_prose_is_text_and_a_workbook_lists_its_sheets(parse):
    book = workbook(["About"], [SENTENCE], [], [SENTENCE])
    with pytest.raises(ToolError, match=r"No table.*read\(\)"):
        parse(worker.tables, "a.xlsx", book)
    assert parse(worker.tables, "a.xlsx", book, 1)[0]["rows"] == [[SENTENCE], [SENTENCE]]
    data = book.create_sheet("Data")
    for row in [["Name", "Price"], *FRUIT]:
        data.append(row)
    lines = parse(worker.text, "a.xlsx", book)[0].splitlines()
    assert lines[:4] == [
        "[2 sheets: Sheet (A1:A4); Data (A1:B3)]",
        "## Sheet (A1:A4)",
        "A1: About",
        f"A2: {SENTENCE}",
    ]
    (table,) = parse(worker.tables, "a.xlsx", book)
    assert table["rows"] == FRUIT and notes(table).endswith("read() gives: Sheet")
    assert [table["name"] for table in parse(worker.tables, "a.xlsx", book, 1)] == ["Data"]
    assert parse(worker.tables, "a.csv", f"Review\n{SENTENCE}\n")[0]["rows"] == [[SENTENCE]]


def test_white_rows_print_nothing(parse):
    book = workbook(["Name", "Price"], *FRUIT)
    plain = parse(worker.text, "a.xlsx", book)
    for row in range(1, 251):
        book.active.row_dimensions[row].fill = book.active.cell(row, 1).fill = PatternFill("solid", "FFFFFF")
    assert parse(worker.text, "a.xlsx", book) == plain


def test_a_cell_looks_like_its_row_unless_something_is_painted_over_it():
    red = Style(fill="FF0000")
    grid = grid_of("a|b;1|2", row_styles={2: red, 3: red}, overlays={(2, 2): Style(fill="00FF00")})
    colours = {at: cell["colour"] for at, cell in grid_cells(grid).items() if cell["colour"]}
    assert colours == {"A2": "red", "B2": "green", "A3": "red", "B3": "red"}
    assert "Fill 00FF00 green: B2\nFill FF0000 red: rows 2:3" in grid_text(grid)


def test_a_bold_row_of_numbers_is_a_header(parse):
    book = workbook(["Age", 5, 10], ["Figs", 1, 4], ["Pears", 2, 7])
    for cell in book.active[1]:
        cell.font = Font(bold=True)
    assert parse(worker.tables, "a.xlsx", book)[0]["columns"] == ["Age", "5", "10"]


def test_the_pages_of_a_table_are_joined_and_only_the_header_is_dropped():
    first = Grid.from_texts([["Name", "Price"], ["Figs", "4"]])
    second = Grid.from_cells(
        [[Cell("Name"), Cell("Price")], [Cell("Figs"), Cell("4", down=2)], [Cell("Pears")]]
    )
    second.continues = first
    second.facts.append("Read by OCR")
    (whole,) = joined([first, second])
    (table,) = grid_tables(whole)
    assert (table["rows"], table["notes"][0]) == ([["Figs", 4], ["Figs", 4], ["Pears", None]], "Read by OCR")


def random_grid(chance, kind):
    """Return a grid of any shape. Each of its numbers is different, and has the form 7xxx7."""
    others = ["", "", "", "Total", "Name", "May", "2020", "$", ")", "-", " ", SENTENCE]
    cells = {}
    for row in range(1, chance.randint(2, 14)):
        for column in range(1, chance.choice([1, 3, 7, 7, 7, 7]) + 1 if chance.random() < 0.8 else 0):
            text = f"7{row:02}{column}7" if chance.random() < 0.4 and column != 4 else chance.choice(others)
            cells[row, column] = Cell(text if column != 4 else "")
    for row, column in list(cells):
        if (row, column) in cells and row % 2 and column in (1, 5) and chance.random() < 0.2:
            area = Area(row, column, row + chance.randint(0, 1), column + chance.randint(0, 2))
            text = cells[row, column].text
            cells = {at: cell for at, cell in cells.items() if at not in area.places()}
            cells[row, column] = Cell(text, len(area.columns), len(area.rows))
    grid = Grid.from_places(cells, header_rows=chance.choice([None, None, 0, 1, 2]))
    grid.kind = kind
    if kind == "sheet":
        grid.frozen_rows = chance.randint(0, 3)
        grid.tables = [DeclaredTable("T", Area(3, 1, 6, 3), [])] if chance.random() < 0.2 else []
    return grid


@both_kinds
def test_no_view_of_any_grid_loses_a_number_or_has_it_in_two_rows(kind):
    def numbers(value):
        return sorted(re.findall(r"(?<![\d.])7\d{3}7", str(value)))

    for seed in range(SEEDS):
        chance = random.Random(seed)
        grid = random_grid(chance, kind)
        written = numbers(grid.rows)
        found = grid_tables(grid, chance.choice([None, None, None, 0, 2]))
        in_rows = numbers([table["rows"] for table in found])
        assert len(in_rows) == len(set(in_rows)), seed
        assert not found or set(numbers(found)) == set(written), seed
        assert set(numbers(grid_text(grid))) == set(written), seed
        assert set(numbers(grid_cells(grid))) == set(written), seed


def test_the_model_overrules_the_header_and_the_encoding(context, put):
    name = put("a.csv", "Größe;10;25\nS;1;2\n".encode("cp850"))
    guessed = builtin.tables(context, name)[0]
    assert "tables(source, header=N)" in notes(guessed) and "tables(source, encoding=" in notes(guessed)
    table = builtin.tables(context, name, header=1, encoding="cp850")[0]
    assert (table["columns"], table["rows"], table["notes"]) == (
        ["Größe", "10", "25"],
        [["S", 1, 2]],
        ["separator ';'"],
    )
    for options in [{"header": -1}, {"header": "1"}, {"encoding": "klingon"}, {"encoding": "zip"}]:
        with pytest.raises(ToolError, match=next(iter(options))):
            builtin.tables(context, name, **options)


def test_a_title_above_a_table_without_a_header_is_no_row():
    assert only_table("Fruit in stock;Figs|4;Pears|7")["rows"] == FRUIT
    assert only_table("Plums;Figs|4;Pears|7")["rows"] == [["Plums", None], *FRUIT]


def test_header_0_keeps_every_row():
    (table,) = grid_tables(grid_of("Ann|Ask;Bo|Elm"), header_row=0)
    assert table["rows"] == [["Ann", "Ask"], ["Bo", "Elm"]]


@pytest.mark.parametrize(
    "text",
    [
        "Town        Size  Ships\nNew York   1,200      4\nSan Jose      35\n",
        "Harbours of the coast\n\nTown      Size  Ships\n--------  ----  -----\nNew York  1200  4\nSan Jose  35\n",
        f"{SENTENCE}\n\n| Town | Size | Ships |\n|:--|--:|---|\n| New York | 1200 | 4 |\n| San Jose | 35 | |\n\nEnd",
        "+----+\n| Town | Size | Ships |\n+====+\n| New York | 1200 | 4 |\n+----+\n| San Jose | 35 | |\n+----+",
        "Town,     Size, Ships\nNew York, 1200,  4\nSan Jose,   35,\n",
    ],
    ids=["aligned", "ruled", "markdown", "boxed", "padded"],
)
def test_tables_in_plain_text(parse, text):
    (table,) = parse(worker.tables, "a.txt", text)
    assert table["columns"] == ["Town", "Size", "Ships"]
    assert table["rows"] == [["New York", 1200, 4], ["San Jose", 35, None]]


def test_numbers_with_one_space_between_them(parse):
    assert parse(worker.tables, "a.txt", "x y\n1 2.5\n3 4\n")[0]["rows"] == [[1, 2.5], [3, 4]]


@pytest.mark.parametrize(
    ("name", "text", "advice"),
    [
        ("a.xml", "<r><a>1</a></r>", "read_xml"),
        ("a.txt", "<r>\n<a>1, 2</a>\n<a>3, 4</a>\n</r>", "read_xml"),
        ("a.txt", f"{SENTENCE}\n{SENTENCE}\n", r"read\(\)"),
        ("a.txt", f"{SENTENCE} So, it ends.\n{SENTENCE} Then, it rains.\n", r"read\(\)"),
        ("a.txt", "Town  Size  Ships\nNew York  1200\nElm  3  4\n", "read_fwf"),
        ("a.py", "a, b = 1, 2\nc, d = 3, 4\n", r"read\(\)"),
    ],
)
def test_what_is_no_table_is_refused(parse, name, text, advice):
    with pytest.raises(ToolError, match=advice):
        parse(worker.tables, name, text)


@pytest.mark.parametrize(
    ("body", "rows", "note"),
    [
        ("Salt\\, Sand,4\nC:\\x,7", [["Salt, Sand", 4], ["C:\\x", 7]], ""),
        ("Salt\\, Sand,4", [["Salt, Sand", 4]], ""),
        ("C:\\,4\nD:\\,7", [["C:\\", 4], ["D:\\", 7]], ""),
        ("Figs,7\nSalt, Sand,4", [["Figs", 7, None], ["Salt", "Sand", 4]], "may be shifted: 3"),
    ],
)
def test_a_separator_inside_a_cell(parse, body, rows, note):
    (table,) = parse(worker.tables, "a.csv", f"Name,Tons\n{body}\n")
    assert table["rows"] == rows
    assert note in notes(table)
