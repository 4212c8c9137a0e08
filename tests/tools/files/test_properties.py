"""What must hold for any input, for the parsers that are our own. They run in this process, for speed."""

import csv
import io
import json
from xml.sax.saxutils import escape

import pytest
import xlsxwriter
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from openpyxl.formula.translate import Translator

from tools.files import worker
from tools.files.grid import Grid
from tools.files.grid.addresses import address, moved_formula, position
from tools.files.grid.as_tables import grid_tables
from tools.files.sheets.formats import short_format, typed_value

seeded = settings(
    derandomize=True,
    max_examples=40,
    deadline=None,
    database=None,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
words = st.text("abé中 ,;'\"<&|_", min_size=1, max_size=8).map(lambda text: f"x{text}y")
places = st.tuples(st.integers(1, 40), st.integers(1, 40))


@pytest.fixture
def parse(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(view, name, content, *more):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return view(name, 60, None, None, *more)

    return run


@seeded
@given(st.lists(st.tuples(words, st.integers(-999, 999)), min_size=1, max_size=6), st.sampled_from(",;\t|"))
def test_a_csv_file_gives_back_what_was_written(parse, rows, separator):
    writer = csv.writer(file := io.StringIO(), delimiter=separator, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([("name", "count"), *rows])
    assert parse(worker.tables, "a.csv", file.getvalue())[0]["rows"] == [*map(list, rows)]


@seeded
@given(
    st.dictionaries(
        places, words | st.just("a_x0041_") | st.booleans() | st.integers(-(10**9), 10**9), min_size=1
    ),
    st.booleans(),
)
def test_a_workbook_gives_back_what_was_written(parse, values, inline_strings):
    with xlsxwriter.Workbook(file := io.BytesIO(), {"constant_memory": inline_strings}) as book:
        sheet = book.add_worksheet()
        for (row, column), value in sorted(values.items()):
            sheet.write(row - 1, column - 1, value)
    found = parse(worker.cells, "a.xlsx", file.getvalue(), 0)
    assert {position(at): cell["value"] for at, cell in found.items() if cell["value"] is not None} == values


@seeded
@given(st.lists(st.tuples(words, st.sampled_from(["r", "ins", "del", "sdtContent"])), min_size=1))
def test_a_document_keeps_its_live_words_in_order(parse, zipped, runs):
    body = "".join(f"<{tag}><r><t>{escape(text)}</t></r></{tag}>" for text, tag in runs)
    link = '<Relationships><Relationship Id="1" Type="x/officeDocument" Target="word/document.xml"/></Relationships>'
    parts = {"_rels/.rels": link, "word/document.xml": f"<document><p><t>=</t>{body}</p></document>"}
    (text,) = parse(worker.text, "a.docx", zipped(parts))
    assert text.splitlines()[-1] == "=" + "".join(text for text, tag in runs if tag != "del")


@seeded
@given(
    st.recursive(
        st.text() | st.integers(), lambda v: st.lists(v) | st.dictionaries(st.text(), v), max_leaves=8
    )
)
def test_json_still_means_the_same(parse, value):
    (text,) = parse(worker.text, "a.json", json.dumps({"a": value}))
    assert json.loads(text) == {"a": value}


@seeded
@given(
    st.lists(
        st.sampled_from(["A1", "$B2", "C$3:$D$9", "E:F", "2:$3", "'A1 b'!G7", '"H8"', "LOG10(I9)"]),
        min_size=1,
    ),
    places,
)
def test_formulas_move_as_in_openpyxl(parts, end):
    formula = "=" + "+".join(parts)
    assert moved_formula(formula, (1, 1), end) == Translator(formula, "A1").translate_formula(address(end))


@settings(seeded, max_examples=200)
@given(
    st.lists(st.text("0123456789.,-+()$%eE/: T[]", max_size=12) | st.just("1" + ",000" * 2000), max_size=4)
)
def test_typing_a_column_never_fails_or_empties_a_cell(texts):
    rows = grid_tables(Grid.from_records("", ["x"], [[text] for text in texts]))[0]["rows"]
    assert [row[0] is None for row in rows] == [not text.strip() for text in texts]


@settings(seeded, max_examples=200)
@given(st.floats(allow_nan=False), st.text('0#.,;[]"\\_*dmyhs$ ', max_size=12), st.booleans())
def test_any_number_has_a_value_in_any_format(number, code, from_1904):
    assert typed_value(number, code, from_1904) is not None
    assert len(short_format(code) or "") <= len(code)


def test_many_comments_before_a_texts_first_word(parse):
    text = "<!-- a --> " * 300 + "done"  # the ways to group them double with each one
    assert parse(worker.text, "a.txt", text) == [text]


tags = st.sampled_from(
    [
        "a",
        "b",
        "div",
        "footer",
        "h2",
        "li",
        "nav",
        "ol",
        "p",
        "pre",
        "span",
        "table",
        "td",
        "th",
        "tr",
        "ul",
        "article",
        "caption",
    ]
)
attributes = st.sampled_from(
    ["", "href=/x", "class=skip-link href=/y", "role=menu", "colspan=2", "bgcolor=red"]
)


@settings(seeded, max_examples=300)
@given(st.lists(st.builds("<{} {}>".format, tags, attributes) | tags.map("</{}>".format), max_size=14))
def test_every_word_of_a_page_is_in_its_text_or_its_menus(parse, tmp_path, markup):
    (menus := tmp_path / "a_html/menus.txt").unlink(missing_ok=True)
    page = "<html><body>" + "".join(f"{tag} w{number}x " for number, tag in enumerate([*markup, "<p>"]))
    (text,) = parse(worker.text, "a.html", page)
    text += menus.read_text() if menus.exists() else ""
    assert [number for number in range(len(markup) + 1) if f"w{number}x" not in text] == []
