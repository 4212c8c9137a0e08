import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.platforms import link_or_skip
from tools import ToolError
from tools.builtin import read
from tools.support import paging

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
    for name in ("../private.txt", str(tmp_path / "private.txt")):
        with pytest.raises(ToolError, match="outside"):
            read(context, name)


def test_read_follows_no_link_out_of_the_workspace(context, tmp_path):
    (tmp_path / "private.txt").write_text("private")
    link_or_skip(context.workspace / "link.txt", tmp_path / "private.txt")
    with pytest.raises(ToolError, match="outside"):
        read(context, "link.txt")


def test_page_means_the_documents_own_page(context):
    text = "".join(f"## Page {n}\nOn sheet {n}.\n{FILLER[:860]}" for n in range(1, 200))
    (context.workspace / "a.txt").write_text(text)
    assert re.findall(r"sheet \d+", read(context, "a.txt", page=2)) == ["sheet 2"]
    assert "Next: read('a.txt', part=3)" in read(context, "a.txt", part=2)
    assert read(context, "a.txt", find="sheet 150").startswith("[part ")
    assert "part=N" in paging.overview(text, 4000, 3300, "a.txt", "")
    with pytest.raises(ToolError, match="pages 1 to 199"):
        read(context, "a.txt", page=200)


def test_a_phrase_that_is_not_found_still_shows_something():
    assert "at Skerry in 1945" in paging.find(
        "She came into the world at Skerry in 1945.", "born", 1, 5000, "a"
    )
    shown = paging.find(TEXT, "zebra", 1, 5000, "a")
    assert "does not occur" in shown and "Harbours (" in shown and len(shown) < 3000


def test_a_table_that_is_cut_says_so():
    assert "|\n[The table goes on.]" in paging.find(TEXT, "Port 100", 1, 5000, "a")
    assert "goes on" not in paging.find(TEXT, "Kestrel", 1, 5000, "a")


def test_a_long_outline_keeps_its_last_file():
    text = "".join(f"# file{n}.csv\n## Sheet\n{FILLER[:860]}" for n in range(90)) + f"# notes.txt\n{FILLER}"
    outline = re.search("Outline: .*", paging.overview(text, 3000, 2300, "a", ""))[0]
    assert "file0.csv" in outline and "notes.txt" in outline and "Sheet" not in outline


def article(paragraph_count):
    paragraphs = [
        f"The harbour board met on day {number}, and spoke of dues. " * 3 for number in range(paragraph_count)
    ]
    paragraphs[3] = "The Tern lost her crates near the harbour. " * 4
    paragraphs[12] += "Its keeper was Ida Marsh."
    paragraphs[24] += "A lantern was bought."
    return "\n\n".join(paragraphs)


@pytest.mark.parametrize("paragraph_count", [30, 600])
@pytest.mark.parametrize(
    "keywords",
    ["Tern crates keeper lantern", "Tern, lost crates, keeper, lantern, zebra", "Tern|keeper|lantern"],
)
def test_several_keywords_give_a_passage_for_each(paragraph_count, keywords):
    found = paging.find(article(paragraph_count), keywords, 1, 20_000, "article.txt")
    assert all(fact in found for fact in ("lost her crates", "Ida Marsh", "lantern was bought"))
    assert len(found) < 1800
