import pytest
from hypothesis import given
from hypothesis import strategies as st

from tools.support import paging
from tools.support.phrase_search import matches


@pytest.mark.parametrize(
    ("text", "phrase", "count"),
    [
        ("sold to the [Harbour Trust](https://e.org/T_(1)) of [Brim @2].", "sold to the Harbour Trust of Brim.", 1),
        ("[Brim](https://e.org/Brim) and [it](https://e.org/Brim)", "brim", 1),
        ("[Web content from https://e.org/brim: data]\nBrim", "Brim", 1),
        ("[it](https://e.org/a.pdf)", "a.pdf", 1),
        ("un**believ**able, *so* ~~old~~ [red]{red} `x`", "unbelievable, so old red x", 1),
        ("one\n  two\n- three\n## four\n|five<br>six|seven|", "one two three four five six seven", 1),
        ("har-\nbour, har\xadbour, harbour, har bour", "harbour", 3),
        ("well-\nknown, well‑known, well known", "well-known", 2),
        ("salt-\nand pepper", "salt- and pepper", 1),
        ("ﬁnal oﬃce, final office", "final office", 2),
        ("“it’s” \"it's\"", '"it’s"', 2),
        ("caf\xe9 cafe\u0301 cafe", "cafe\u0301", 2),
        ("caf\xe9 cafe\u0301 cafe", "caf\xe9", 2),
        ("caf\xe9 cafe\u0301 cafe", "CAFE", 3),
        ("H_2O and H₂O", "H2O", 2),
        ("2^(n+1)", "2n+1", 1),
        ("2^(n+1)", "2^(n+1)", 1),
        ("東京(とうきょう)へ行\nく", "東京へ行く", 1),
        ("a_b ab", "a_b", 1),
        ("12 1[2] 1 2", "12", 1),
        ("into in to", "in to", 1),
    ],
)  # fmt: skip
def test_a_phrase_is_found_as_a_reader_sees_it(text, phrase, count):
    assert len(list(matches(text, phrase))) == count


def test_the_passage_is_shown_as_written_however_much_folding_came_before():
    text = "ﬃ é [a](https://example.org/long/address)\n" * 3000 + "the [Tern](/t) sank\n" + "calm\n" * 3000
    assert "the [Tern](/t) sank" in paging.find(text, "the Tern sank", 1, 5000, "a")


@given(st.text("ab1é ﬁ*_[]()-\n|^東", min_size=1, max_size=80), st.data())
def test_whatever_is_copied_from_a_text_is_found(text, data):
    start = data.draw(st.integers(0, len(text) - 1))
    phrase = text[start : start + data.draw(st.integers(1, 12))]
    assert not phrase.strip() or list(matches(text, phrase))


@pytest.mark.parametrize("run", [" ", "[", "](", "^(", "1", "-\n", "*"])
def test_a_long_run_of_one_sign_is_searched(run):
    """A pattern that took quadratic time would need minutes for this."""
    assert not list(matches(f"a{run * 100_000}b", f"{run} z"))
