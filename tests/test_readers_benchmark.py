"""The scores and the list of files behind the readers' benchmark."""

import functools
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from benchmarks.readers import corpus
from benchmarks.readers.libreoffice import flat_reference
from benchmarks.readers.readings import Reading, Readings
from benchmarks.readers.scores import Reference, compare, phrases, words


def missed(measure, reference, text):
    return sorted(compare(reference, text)[measure].missed.elements())


@pytest.mark.parametrize(
    "text",
    [
        "## The **well-known** [Fjord](https://example.org/a_(b)) cost 1,200.50",
        "The well-\nknown ![a boat](boat.png)Fjord<br>cost&nbsp;1200.5",
        "|The|wellknown|\n|---|---|\n|<u>fjord</u>|`cost` 1200.500|",
    ],
)
def test_markup_and_spelling_count_for_nothing(text):
    assert words(text) == ["the", "wellknown", "fjord", "cost", "1200.5"]


def test_a_word_must_be_kept_as_often_as_it_occurs():
    assert missed("words", Reference(["ten by ten", "100"], []), "ten by 10") == [("100",), ("ten",)]


def test_order_counts_within_a_paragraph_only():
    reference = Reference(["a b c d", "e f g h"], [])
    assert missed("order", reference, "e f g h\n\na b c d") == []
    assert len(missed("order", reference, "a b e f\nc d g h")) == 2
    assert missed("words", reference, "a b e f\nc d g h") == []


def test_a_cell_counts_only_beside_its_neighbour():
    reference = Reference([], [["Oslo", "", "7", None, "x"]])
    assert missed("cells", reference, "| A:Oslo | NaN | 7.0 | 2020-01-01 | x |") == []
    for text in ("Oslo 7", "|Oslo 7|x|", "|7|Oslo|", "|Oslo|\n|7|"):
        assert missed("cells", reference, text) == [("oslo", "7")]


@pytest.mark.parametrize(
    "row",
    [
        "|Oslo|7|1200|",
        "|Oslo|-7|-7|1200|",
        "|Oslo|-7|1200|5|",
        "|Oslo|-7|1|200|",
        "|Oslo|-71200|",
        "|Oslo|-7||",
    ],
    ids=["sign", "repeated", "added", "split", "fused", "lost"],
)
def test_any_change_to_a_rows_numbers_spoils_it(row):
    reference = Reference([], [["Oslo", "\N{MINUS SIGN}7", "1,200"], ["Bodø", None, "3"]])
    assert missed("values", reference, row) == [("-7", "1200")]
    for right in ("| Oslo | **-7** | 1200.0 |", "|4|Oslo|-7|1200|", "A4: Oslo | B4: -7 | C4: 1200"):
        assert missed("values", reference, right) == []


def test_phrases_are_copied_from_the_middle_of_long_paragraphs():
    assert phrases(Reference(["too short", "a b c d, e f g h i j k l"], [])) == ["d, e f g h i"]


def test_an_office_reference_accepts_changes_and_does_not_score_a_formatted_number():
    reference = flat_reference("""<document xmlns:text="text"><body>
      <text:tracked-changes><text:changed-region text:id="c1"><text:deletion></text:deletion></text:changed-region></text:tracked-changes>
      <p>kept<text:change-start text:change-id="c1"/> <span>gone</span><text:change-end text:change-id="c1"/></p>
      <table><table-row>
        <table-cell number-columns-repeated="2"><p>Oslo</p></table-cell>
        <table-cell value-type="percentage" value="0.25"><p>25%</p></table-cell>
      </table-row></table>
    </body></document>""")
    assert reference == Reference(["kept", "Oslo", "Oslo"], [["Oslo", "Oslo", None]])


def test_another_round_changes_only_the_times_that_it_beats(tmp_path):
    first = Readings(2, {"a": Reading("A", "", 5, {"phrase": True}), "b": Reading("B", "", 1, {})})
    first.save(tmp_path / "ours.json")
    kept = Readings.load(tmp_path / "ours.json")
    kept.keep_best_times(Readings(3, {"a": Reading("", "failed", 4, {}), "b": Reading("", "", 9, {})}))
    assert kept == Readings(2, {"a": Reading("A", "", 4, {"phrase": True}), "b": Reading("B", "", 1, {})})


def test_the_halves_share_no_file_and_the_dev_half_has_every_kind():
    dev, unseen = map(corpus.listed, corpus.HALVES)
    assert len({entry.name for entry in dev + unseen}) == len(dev + unseen) >= 150
    assert {entry.kind for entry in dev} >= {entry.kind for entry in unseen}


def test_a_file_is_downloaded_with_its_answer(tmp_path):
    served = tmp_path / "owner/name/abc/a b"
    served.mkdir(parents=True)
    (served / "source.html").write_text("page")
    (served / "expected.html").write_text("article")
    entry = corpus.Entry("article", "owner/name", "abc", "a b/source.html", "expected.html")
    with HTTPServer(
        ("127.0.0.1", 0), functools.partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        corpus.download(entry, tmp_path / "dev", f"http://127.0.0.1:{server.server_port}")
        server.shutdown()
    file = tmp_path / "dev" / entry.name
    assert (file.read_text(), corpus.answer_file(file).read_text()) == ("page", "article")
