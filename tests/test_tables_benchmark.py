"""The scores, the references and the list of files behind the benchmark of tables."""

import hashlib

import pytest

from benchmarks.readers import corpus as readers_corpus
from benchmarks.tables import corpus
from benchmarks.tables.alignment import Given
from benchmarks.tables.markdown import markdown_tables
from benchmarks.tables.opendocument import flat_content
from benchmarks.tables.poppler import Word, labelled_cells
from benchmarks.tables.reference import Cell, Reference, Table
from benchmarks.tables.scores import score

HEADER = [Cell(1, 1, "Port", down=2), Cell(1, 2, "Ships", across=2), Cell(2, 2, "2019"), Cell(2, 3, "2020")]
BODY = [
    *(Cell(3, 1, "Old Oslo"), Cell(3, 2, "1,200"), Cell(3, 3, "8", down=2)),
    *(Cell(4, 1, "New Bergen"), Cell(4, 2, "(82.1)")),
    *(Cell(5, 1, "Far Vardø"), Cell(5, 2, "\N{MINUS SIGN}5"), Cell(5, 3, "7^a^")),
]
COLUMNS = ["Port", "Ships / 2019", "Ships / 2020"]
OSLO = ["Old Oslo", 1200, 8]
BERGEN = ["New Bergen", "(82.1)", None]
VARDO = ["Far Vardø", -5, 7]


def scored(rows, columns=COLUMNS, notes=(), brackets_mean_minus=False):
    text = " ".join(cell.text for cell in HEADER + BODY)
    reference = Reference([Table(HEADER, BODY, brackets_mean_minus)], text)
    return score(reference, [Given(columns, rows, list(notes))])


@pytest.mark.parametrize(
    "rows",
    [
        [OSLO, BERGEN, VARDO],
        [["Old Oslo", "1,200", None], ["New Bergen", "(82.1)", "8"], ["**Far Vardø**", "-5.0", "7ᵃ"]],
    ],
    ids=["typed", "as written"],
)
def test_a_right_table_has_no_fault(rows):
    result = scored(rows)
    assert (result.faults, result.number_count) == ([], 5)
    assert result.cells == [True] * len(BODY)
    assert result.headers == [True] * len(COLUMNS)


@pytest.mark.parametrize(
    ("rows", "kinds"),
    [
        ([OSLO, ["New Bergen", "(82.1)", 8], VARDO], ["repeated"]),
        ([OSLO, ["New Bergen", -82.1, None], VARDO], ["altered"]),
        ([OSLO, BERGEN, ["Far Vardø", 5, 7]], ["altered"]),
        ([OSLO, BERGEN, ["Far Vardø", "-5 7", None]], ["altered", "altered"]),
        ([OSLO, BERGEN, ["Far Vardø", 7, -5]], ["altered", "altered"]),
        ([["Old Oslo", 1.2, 8], BERGEN, VARDO], ["altered"]),
        ([OSLO, BERGEN, ["Far Vardø", -5, None]], ["lost"]),
        ([OSLO, BERGEN], ["lost", "lost"]),
        ([OSLO, BERGEN, [*VARDO, 20]], ["added"]),
        ([OSLO, BERGEN, VARDO, ["Draft", 103, None]], ["added"]),
        ([[None, 2019, 2020], OSLO, BERGEN, VARDO], ["added", "added"]),
    ],
)
def test_each_wrong_number_is_counted_once(rows, kinds):
    assert [fault.kind for fault in scored(rows).unmarked] == kinds


def test_a_stored_number_may_be_rounded_to_six_decimals_but_no_further():
    table = Table([Cell(1, 1, "Port")], [Cell(2, 1, "Oslo"), Cell(2, 2, "3.2", stored="3.16628571428571")])
    for value, is_right in (("3.166286", True), (3.166285714285714, True), ("3.2", True), ("3.1663", False)):
        given = Given(["Port"], [["Oslo", value]], [])
        assert score(Reference([table], ""), [given]).cells == [True, is_right]


def test_brackets_may_be_typed_only_as_they_are_meant():
    assert scored([OSLO, ["New Bergen", -82.1, None], VARDO], brackets_mean_minus=True).faults == []
    assert scored([OSLO, ["New Bergen", 82.1, None], VARDO], brackets_mean_minus=True).faults != []


@pytest.mark.parametrize(
    ("note", "is_marked"),
    [("(82.1) was read as minus", True), ("Check with look(source, page=2)", True), ("In 182.15 m", False)],
)
def test_a_note_marks_a_number_if_it_quotes_it_or_points_to_the_page(note, is_marked):
    (fault,) = scored([OSLO, ["New Bergen", -82.1, None], VARDO], notes=[note]).faults
    assert fault.is_marked == is_marked


def test_a_heading_needs_all_its_labels_and_no_title():
    result = scored([OSLO, BERGEN, VARDO], columns=["Traffic / Port", "Ships / 2019", "2020"])
    assert result.headers == [False, True, False]


def test_markdown_is_split_into_tables():
    text = "Ports\n|  |  |\n| --- | --- |\n| Port | Unnamed: 1 |\n| a\\|b | NaN |\n\n| c |\n"
    assert markdown_tables(text) == [Given(["Port", None], [["a\\|b", None]], []), Given(["c"], [], [])]


def test_a_sheet_has_its_spans_stored_values_and_superscripts():
    content = flat_content("""<document>
      <style name="T1"><text-properties text-position="super 58%"/></style>
      <body><table><table-row number-rows-repeated="2"><table-cell/></table-row><table-row>
        <table-cell number-columns-spanned="2"><p>7<span style-name="T1">1</span></p></table-cell>
        <covered-table-cell/><table-cell value="0.25"><p>25%</p></table-cell>
      </table-row></table></body></document>""")
    assert content.grids == [[Cell(3, 1, "7^1^", across=2), Cell(3, 3, "25%", stored="0.25")]]


def test_a_label_cuts_a_page_into_cells():
    label = corpus.Label([1, 1], last=2, columns=[0, 50, 100], rows=[0, 20, 40], merged="A1:B1")
    words = [Word(60, 9, "traffic"), Word(40, 10, "Sea"), Word(70, 30, "8"), Word(70, 50, "Source")]
    assert labelled_cells(words, label) == [Cell(1, 1, "Sea traffic", across=2), Cell(2, 2, "8")]


def test_the_files_are_new_and_each_has_an_answer_or_labels():
    entries = corpus.listed("dev") + corpus.listed("unseen")
    assert len({entry.name for entry in entries}) == len(entries) >= 60
    assert set(corpus.labels()) >= {entry.name for entry in entries if not entry.answer}
    used = {entry.repository for entry in readers_corpus.listed("dev") + readers_corpus.listed("unseen")}
    assert used.isdisjoint(entry.repository for entry in entries)


def test_a_download_must_match_its_hash(tmp_path):
    (tmp_path / "owner/name/abc").mkdir(parents=True)
    (tmp_path / "owner/name/abc/a.csv").write_bytes(b"a,b")
    entry = corpus.Entry("csv", hashlib.sha256(b"a,b").hexdigest(), "owner/name", "abc", "a.csv")
    corpus.download(entry, tmp_path / "dev", tmp_path.as_uri())
    assert (tmp_path / "dev" / entry.name).read_bytes() == b"a,b"
    with pytest.raises(ValueError, match="not the file"):
        corpus.download(entry._replace(sha256="0" * 64), tmp_path / "dev", tmp_path.as_uri())
