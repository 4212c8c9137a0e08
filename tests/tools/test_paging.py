import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tools import ToolError, paging
from tools.reader import read

FILLER = "Some ordinary sentence about nothing much.\n" * 2300
ROWS = "".join(f"|Port {n}|{n * 7}|\n" for n in range(300))
TEXT = f"# Gazetteer\n{FILLER}## Harbours\n|Name|Berths|\n{ROWS}|Kestrel Quay|41|\n## Notes\n{FILLER}"


def test_a_table_deep_in_a_page_costs_one_small_observation():
    found = paging.find(TEXT, "kestrel  quay", 1, 5000, "a")
    assert TEXT.index("Kestrel") > 98_000 and len(found) < 900
    assert all(part in found for part in ("## Harbours", "|Name|Berths|", "|Kestrel Quay|41|"))


def test_words_that_do_not_occur_together_find_the_closest_passages():
    assert "|Kestrel Quay|41|" in paging.find(TEXT, "berths at Kestrel", 1, 5000, "a")


def test_find_next_reaches_every_match():
    seen, number, more = "", 0, True
    while more:
        number += 1
        seen += (page := paging.find(TEXT, "|Port", number, 2000, "a"))
        more = f"page={number + 1})" in page
    assert number > 1 and set(re.findall(r"Port (\d+)\|\d+\|", seen)) == {str(n) for n in range(300)}


def test_an_overview_fits_and_leads_on():
    shown = paging.overview(TEXT, 4000, 3300, "out.txt", "How many berths has Kestrel Quay?")
    assert len(shown) <= 4000
    assert all(
        part in shown for part in ("Outline: Gazetteer (1); Harbours (", "|41|", "read('out.txt', find=")
    )


@given(st.text("ab \n", max_size=300), st.integers(2, 50))
def test_pages_lose_nothing(text, size):
    count = int(re.search(r"of (\d+)", paging.page(text, 1, size, "x"))[1])
    pages = [paging.page(text, n + 1, size, "x").rpartition("\n[Page")[0] for n in range(count)]
    assert "".join("".join(pages).split()) == "".join(text.split())


def test_read_gives_everything_a_page_or_several_sources(context):
    (context.workspace / "a.txt").write_text(TEXT)
    assert read(context, "a.txt").strip() == TEXT.strip()
    assert len(read(context, "a.txt", page=2)) <= context.page_chars()
    both = read(context, ["a.txt", "b.txt"], find="Kestrel")
    assert "|41|" in both and "There is no file b.txt. This folder has: a.txt" in both
    with pytest.raises(ToolError, match="pages 1 to"):
        read(context, "a.txt", page=0)


def test_read_stays_in_the_workspace(context, tmp_path):
    (tmp_path / "private.txt").write_text("private")
    (context.workspace / "link.txt").symlink_to(tmp_path / "private.txt")
    for name in ("../private.txt", "link.txt", str(tmp_path / "private.txt")):
        with pytest.raises(ToolError, match="outside"):
            read(context, name)
