"""A PDF's tables: spans, tags, titles and groups, later pages, and doubts about the columns."""

import io

import pypdf
import pytest
from pypdf.generic import ArrayObject, DictionaryObject, NameObject, NumberObject
from reportlab.platypus import Table

from tests.tools.files.pdfs import GRID, STOCK, drawn, flowed, tables_in_process, text_in_process

LOOK = "look('a.pdf', question, page=1)"


def table_in(pdf):
    (table,) = tables_in_process(pdf)
    return table


def set_rows(canvas, rows, xs, top=700):
    """Draw the first column from its x, and the others up to theirs."""
    for index, row in enumerate(rows):
        for x, text in zip(xs, row, strict=True):
            draw = canvas.drawString if x == xs[0] else canvas.drawRightString
            draw(x, top - 16 * index, text)


def test_a_merged_number_counts_once_and_a_merged_label_is_repeated():
    rows = [
        ["Shop", "Team", "May", "June"],
        ["Ask", "A", "8", "1"],
        ["", "B", "", "2"],
        ["Bro", "C", "5", ""],
    ]
    spans = [("SPAN", (0, 1), (0, 2)), ("SPAN", (2, 1), (2, 2)), ("SPAN", (2, 3), (3, 3))]
    pdf = flowed(Table(rows, style=GRID + spans))
    assert table_in(pdf)["rows"] == [["Ask", "A", 8, 1], ["Ask", "B", None, 2], ["Bro", "C", 5, None]]
    assert text_in_process(pdf).count("8") == 1


def test_numbers_whose_rules_were_left_out_are_not_one_merged_cell():
    rows = [["Shop", "May", "June"], ["Ask", "12", "150"], ["Bro", "3", "200"], ["Cor", "4", "7"]]
    rows += [[f"Shop {letter}", "1", "1"] for letter in "DEFG"]
    style = [
        ("BOX", (0, 0), (-1, -1), 0.5, "black"),
        ("LINEAFTER", (0, 0), (0, -1), 0.5, "black"),
        ("GRID", (0, 0), (-1, 0), 0.5, "black"),
        ("GRID", (0, 2), (1, 3), 0.5, "black"),
        ("GRID", (0, 4), (-1, -1), 0.5, "black"),
        ("LINEBELOW", (0, 1), (-1, 1), 0.5, "black"),
    ]
    table = table_in(flowed(Table(rows, colWidths=60, style=style)))
    assert table["rows"][:3] == [["Ask", 12, 150], ["Bro", 3, 200], ["Cor", 4, 7]]


def test_two_numbers_on_two_lines_of_a_cell_are_not_one():
    rows = [["Shop", "Town", "Sold"], ["Ask", "Lund", "12\n150"], ["Bro", "Umeå", "3"]]
    assert table_in(flowed(Table(rows, style=GRID)))["rows"][0][2].split() == ["12", "150"]


def tagged(rows, places, draw_more=None, more_tags=0):
    """Return a PDF with a tagged table. A cell is its text, or (text, tag, across, down)."""
    rows = [[(cell, "TD", 1, 1) if isinstance(cell, str) else cell for cell in row] for row in rows]
    texts = [text for row in rows for text, *_ in row if text]

    def draw(canvas):
        for content_id, (text, (x, y)) in enumerate(zip(texts, places, strict=True)):
            canvas.addLiteral(f"/P <</MCID {content_id}>> BDC")
            for index, line in enumerate(text.split("\n")):
                canvas.drawString(x, y - 14 * index, line)
            canvas.addLiteral("EMC")
        if draw_more:
            draw_more(canvas)

    writer = pypdf.PdfWriter(clone_from=io.BytesIO(drawn(draw)))
    page = writer.pages[0]

    def entries(**values):
        return DictionaryObject({NameObject(f"/{key}"): value for key, value in values.items()})

    def tag(kind, parent, **more):
        element = entries(
            S=NameObject(f"/{kind}"), P=parent, Pg=page.indirect_reference, K=ArrayObject(), **more
        )
        reference = writer._add_object(element)
        parent.get_object()["/K"].append(reference)
        return reference

    owners = ArrayObject()
    by_page = entries(Nums=ArrayObject([NumberObject(0), owners]))
    root = writer._add_object(
        entries(Type=NameObject("/StructTreeRoot"), K=ArrayObject(), ParentTree=by_page)
    )
    document = tag("Document", root)
    for _ in range(more_tags):
        tag("P", document)
    table = tag("Table", document)
    for row in rows:
        row_tag = tag("TR", table)
        for text, kind, across, down in row:
            spans = entries(O=NameObject("/Table"), ColSpan=NumberObject(across), RowSpan=NumberObject(down))
            cell = tag(kind, row_tag, A=spans)
            if text:
                cell.get_object()["/K"].append(NumberObject(len(owners)))
                owners.append(cell)
    page[NameObject("/StructParents")] = NumberObject(0)
    writer.root_object.update(
        entries(StructTreeRoot=root, MarkInfo=entries(Marked=pypdf.generic.BooleanObject(True)))
    )
    writer.write(saved := io.BytesIO())
    return saved.getvalue()


def heading(text, across=1, down=1):
    return (text, "TH", across, down)


@pytest.mark.parametrize("more_tags", [0, 501], ids=["short", "long document"])
def test_tags_give_the_cells_the_spans_and_the_header(more_tags):
    rows = [
        [heading("Shop", down=2), heading("Aged", across=2)],
        [heading("10"), heading("25")],
        [heading("North\nEnd"), ("8", "TD", 1, 2), "1"],
        [heading("Bro"), "2"],
        [heading("Cor"), "", "3"],
    ]
    places = [(72, 700), (150, 700), (150, 684), (168, 684), (72, 668), (150, 650), (168, 668)]
    places += [(72, 636), (168, 636), (72, 620), (168, 620)]
    table = table_in(tagged(rows, places, more_tags=more_tags))
    assert table["columns"] == ["Shop", "Aged / 10", "Aged / 25"]
    assert table["rows"] == [["North End", 8, 1], ["Bro", None, 2], ["Cor", None, 3]]


def test_tags_that_leave_out_an_empty_cell_do_not_shift_a_number():
    places = [
        (72 + 100 * x, 700 - 16 * y) for y, row in enumerate(STOCK) for x, text in enumerate(row) if text
    ]
    for figs in (["Figs", "7.25"], ["Figs", "7.25", ""]):
        table = table_in(tagged([*STOCK[:2], figs, STOCK[3]], places))
        assert table["rows"][1] == ["Figs", None, 7.25]


def test_tags_that_leave_out_an_empty_cell_still_give_the_spans():
    rows = [["Shop", "May", "June"], ["Ask", ("8", "TD", 1, 2), "1"], ["Bro"], ["Cor", "3"]]
    places = [
        (72, 700),
        (150, 700),
        (200, 700),
        (72, 684),
        (150, 676),
        (200, 684),
        (72, 668),
        (72, 652),
        (200, 652),
    ]
    assert table_in(tagged(rows, places))["rows"] == [["Ask", 8, 1], ["Bro", None, None], ["Cor", None, 3]]


def test_rules_win_over_tags_that_make_a_row_of_each_line():
    rows = [["Item", "Count", "Price"], ["Green", "4", "9"], ["tea", "", ""], ["Figs", "2", "7"]]
    places = [
        (72 + 100 * x, 700 - 16 * y) for y, row in enumerate(rows) for x, text in enumerate(row) if text
    ]
    pdf = tagged(rows, places, lambda canvas: canvas.grid([66, 166, 266, 366], [712, 696, 664, 648]))
    assert table_in(pdf)["rows"] == [["Green tea", 4, 9], ["Figs", 2, 7]]


SALES = [
    ["Shop", "May", "June", "July"],
    ["Ask", "1", "2", "3"],
    ["Bro", "4", "5", "6"],
    ["Cor", "7", "9", "8"],
]
SALES_XS = [72, 220, 300, 380]


@pytest.mark.parametrize(
    "title",
    [
        [(72, 716, 12, "Table 3"), (140, 716, 12, "Sales by shop")],
        [(72, 716, 12, "Sales of tea in all of our shops"), (340, 716, 12, "in tons")],
        [(72, 718, 16, "Sales"), (340, 718, 12, "in tons")],
        [(72, 730, 12, "Sales"), (340, 730, 12, "in tons")],
    ],
    ids=["caption", "wide", "large", "set apart"],
)
def test_a_title_in_parts_is_not_the_header(title):
    def draw(canvas):
        for x, y, size, text in title:
            canvas.setFontSize(size)
            canvas.drawString(x, y, text)
        set_rows(canvas, SALES, SALES_XS)

    pdf = drawn(draw)
    table = table_in(pdf)
    assert table["columns"] == SALES[0]
    assert table["rows"][0] == ["Ask", 1, 2, 3]
    assert text_in_process(pdf).startswith(title[0][3])


@pytest.mark.parametrize(
    ("names", "label_xs", "underlines", "groups"),
    [
        (["May", "June", "Tea", "Figs"], [235, 395], [], "AABB"),
        (["May", "June", "May", "June"], [198, 358], [], "AABB"),
        (["May", "June", "July", "Figs"], [198, 438], [(195, 382)], "AAAB"),
    ],
    ids=["centred", "the names repeat", "underlined"],
)
def test_a_group_row_names_the_columns_under_it(names, label_xs, underlines, groups):
    def draw(canvas):
        for x, label in zip(label_xs, ["Ask", "Bro"], strict=True):
            canvas.drawString(x, 718, label)
        for left, right in underlines:
            canvas.line(left, 713, right, 713)
        set_rows(canvas, [["Year", *names], ["One", *"1234"], ["Two", *"5678"]], [72, 220, 300, 380, 460])

    table = table_in(drawn(draw))
    labels = [{"A": "Ask", "B": "Bro"}[group] for group in groups]
    assert table["columns"] == ["Year", *map(" / ".join, zip(labels, names, strict=True))]
    assert table["rows"] == [["One", 1, 2, 3, 4], ["Two", 5, 6, 7, 8]]


def two_pages(first_rows, second_rows, captions=("", "")):
    def page(caption, rows):
        def draw(canvas):
            canvas.drawString(72, 740, caption)
            set_rows(canvas, rows, SALES_XS)

        return draw

    return tables_in_process(drawn(page(captions[0], first_rows), page(captions[1], second_rows)))


def test_a_row_that_the_next_page_repeats_is_the_header_even_if_it_is_numbers():
    sizes = ["Size", "10", "25", "50"]
    (table,) = two_pages([sizes, *SALES[1:3]], [sizes, SALES[3], ["Dal", "0", "0", "1"]])
    assert table["columns"] == sizes
    assert [row[0] for row in table["rows"]] == ["Ask", "Bro", "Cor", "Dal"]


def test_tables_with_one_header_are_one_unless_their_captions_differ():
    assert len(two_pages(SALES, SALES, ["Table 1. Tea", "Table 1 (continued)"])) == 1
    tea, figs = two_pages(SALES, SALES, ["Table 1. Tea", "Table 2. Figs"])
    assert (tea["name"], figs["name"]) == ("Page 1 / Table 1. Tea", "Page 2 / Table 2. Figs")


def test_a_heading_at_the_left_of_its_column_names_the_numbers_at_the_right():
    def draw(canvas):
        for x, name in ((72, "Shop"), (160, "May"), (260, "June")):
            canvas.drawString(x, 716, name)
        set_rows(canvas, [row[:3] for row in SALES[1:]], [72, 230, 330])

    table = table_in(drawn(draw))
    assert (table["columns"], table["rows"][0], table["notes"]) == (SALES[0][:3], ["Ask", 1, 2], [])


def test_a_number_that_touches_its_neighbour_goes_in_its_own_column():
    rows = [
        ["Shop", "A", "B"],
        ["Ask", "1", "20"],
        ["Bro", "12", "150"],
        ["Cor", "3", "45"],
        ["Dal", "4", "7"],
    ]
    table = table_in(drawn(lambda canvas: set_rows(canvas, rows, [72, 200, 223.5])))
    assert table["rows"] == [["Ask", 1, 20], ["Bro", 12, 150], ["Cor", 3, 45], ["Dal", 4, 7]]


@pytest.mark.parametrize(
    "rows",
    [
        [["Shop", "Town", "May June"], ["Ask", "Lund", "1.5 2.5"], ["Bro", "Umeå", "3.5 4.5"]],
        [["Shop", "Town", "Sold"], ["Ask", "Lund", "12   150"], ["Bro", "Umeå", "14   200"]],
        [["Shop", "Sold", ""], ["Ask", "12", "150"], ["Bro", "14", "200"]],
    ],
    ids=["fused", "under one heading", "split"],
)
def test_a_table_says_so_where_its_columns_are_uncertain(rows):
    table = table_in(drawn(lambda canvas: set_rows(canvas, rows, [72, 200, 300])))
    assert any("olumn" in note and LOOK in note for note in table["notes"])
    assert 12150 not in table["rows"][0]


@pytest.mark.parametrize(
    "ruled",
    [((0, 0), (-1, 0)), ((0, 1), (-1, -1)), ((0, 0), (-1, -2)), ((1, 0), (-1, -1))],
    ids=["only the header", "all but the header", "all but the last row", "all but the labels"],
)
def test_a_table_keeps_what_lies_outside_its_rules(ruled):
    table = table_in(flowed(Table(SALES, colWidths=70, style=[("GRID", *ruled, 0.5, "black")])))
    assert table["columns"] == SALES[0]
    assert table["rows"] == [["Ask", 1, 2, 3], ["Bro", 4, 5, 6], ["Cor", 7, 9, 8]]


def test_a_cell_that_lacks_a_rule_keeps_its_number():
    def draw(canvas):
        set_rows(canvas, SALES, SALES_XS)
        canvas.grid([66, 150, 230, 310], range(648, 713, 16))
        canvas.grid([310, 390], [712, 696, 680])

    assert [row[-1] for row in table_in(drawn(draw))["rows"]] == [3, 6, 8]


def test_a_lone_group_label_joins_the_header_and_a_typed_rule_does_not_end_it():
    def draw(canvas):
        canvas.drawCentredString(226, 748, "Our shops")
        canvas.drawCentredString(290, 732, "Tons of tea sold")
        canvas.line(195, 728, 382, 728)
        set_rows(canvas, SALES[:1], SALES_XS, top=716)
        canvas.drawString(72, 700, "-" * 77)
        set_rows(canvas, SALES[1:], SALES_XS, top=684)

    assert table_in(drawn(draw))["columns"] == [
        "Shop",
        *(f"Tons of tea sold / {name}" for name in SALES[0][1:]),
    ]


def test_a_table_that_a_line_of_text_cuts_in_two_says_so():
    def draw(canvas):
        set_rows(canvas, SALES[:2], SALES_XS)
        canvas.drawString(72, 668, "The shops that were opened last year, in the north")
        set_rows(canvas, SALES[2:], SALES_XS, top=652)

    upper, lower = tables_in_process(drawn(draw))
    assert f"This table may go on in the next: {LOOK}" in upper["notes"]
    assert f"This table may be the rest of the one before: {LOOK}" in lower["notes"]


def test_scattered_labels_are_said_to_be_no_sure_table():
    def draw(canvas):
        for index in range(6):
            canvas.drawString(72 + 40 * index, 700 - 16 * index, str(index))
            canvas.drawString(320 + 40 * index, 700 - 16 * index, str(10 + index))

    assert any("chart" in note and LOOK in note for note in table_in(drawn(draw))["notes"])


def test_a_long_unruled_table_without_headings_may_be_a_part_of_one():
    rows = [[f"Shop {letter}", str(3 * number), "7"] for number, letter in enumerate("ABCDEFG")]
    table = table_in(drawn(lambda canvas: set_rows(canvas, rows, [72, 250, 330])))
    assert len(table["rows"]) == 7
    assert f"It has no headings, so it may be only a part of the table on the page: {LOOK}" in table["notes"]


def test_tall_cells_without_rules_may_be_several_rows():
    def draw(canvas):
        set_rows(canvas, [["Plant", "Study", "Dose"], ["Sage", "in mice", "12"]], [72, 250, 330])
        for index, plant in enumerate(["Basil and", "wild thyme or", "water mint"]):
            canvas.drawString(72, 660 - 12 * index, plant)
        canvas.drawRightString(250, 654, "in rats")
        canvas.drawRightString(330, 654, "30")

    assert any("rows may be run together" in note for note in table_in(drawn(draw))["notes"])
