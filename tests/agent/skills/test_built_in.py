"""Runs the code in each built-in SKILL.md as it is written, in the sandbox, on inputs whose answers are known."""

import importlib.util
import re
import shutil
from pathlib import Path

import av
import numpy
import openpyxl
import pandas
import pytest
from matplotlib.figure import Figure
from PIL import Image, ImageDraw

from agent import GaiaAgent
from agent.skills.finding import BUILT_IN
from agent.task import Question
from settings import Settings
from tests.fakes.mediawiki import mediawiki
from tests.fakes.model import code, final
from tests.fakes.server import Reply
from tools.web import wikimedia, wikipedia

SKILLS = {skill.name: skill for skill in GaiaAgent(Settings()).skills}
HAS_STOCKFISH = bool(shutil.which("stockfish", path="/usr/games:/usr/bin:/usr/local/bin:/opt/homebrew/bin"))


def examples(name):
    return re.findall(r"(?s)```python\n(.*?)```", SKILLS[name].instructions)


@pytest.fixture
def follow(model):
    """`follow(name, sources, *files)` loads a skill, runs each source as a step, and gives their outputs."""

    def run(name, sources, *files, **settings):
        events = []
        fake = model(code(f"skill({name!r})"), *map(code, sources), final(1))
        agent = GaiaAgent(fake.settings(openai_vision=True, stages_off="verify", **settings))
        agent.solve(Question("What is it?", tuple(map(Path, files))), on_event=events.append)
        outputs = [event["observation"] for event in events if event["type"] == "step"]
        assert SKILLS[name].instructions in outputs[0]
        outputs = outputs[1 : len(sources) + 1]
        assert not [output for output in outputs if "<step" in output]  # a traceback
        return outputs

    return run


@pytest.fixture
def script(monkeypatch):
    """`script(skill, module)` imports one of a skill's scripts into this process."""

    def load(skill, module):
        monkeypatch.setattr("sys.dont_write_bytecode", True)
        monkeypatch.syspath_prepend(BUILT_IN / skill / "scripts")
        return importlib.import_module(module)

    return load


@pytest.mark.parametrize("name", SKILLS)
def test_each_is_short_and_keeps_to_the_format(name):
    header = f"---\nname: {name}\ndescription: {SKILLS[name].description}\n---\n"
    assert (BUILT_IN / name / "SKILL.md").read_text(encoding="utf-8").startswith(header)
    assert len(SKILLS[name].instructions) < 1400  # the smallest page that a model is shown has 1,500
    assert f"test_{name.replace('-', '_')}" in globals()


def draw_grid(file, rows, columns, fill, marked):
    picture = Image.new("RGB", (columns * 50, rows * 50))
    draw = ImageDraw.Draw(picture)
    for row, column in numpy.ndindex(rows, columns):
        x, y = column * 50, row * 50
        draw.rectangle([x, y, x + 50, y + 50], fill(row, column), outline="black")
        if (row, column) in marked:
            draw.ellipse([x + 15, y + 15, x + 35, y + 35], "black")
    picture.save(file)


def draw_chart(file, heights, log=False, ticks=True):
    figure = Figure(figsize=(6, 4))
    axes = figure.subplots()
    axes.bar(range(len(heights)), heights, color="#1f77b4", log=log, zorder=2)
    axes.set_ylim((1, 1000) if log else (0, 50))
    axes.minorticks_off()
    if not ticks:
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
        axes.grid(axis="y", zorder=0, clip_on=False)
    figure.savefig(file)


def test_grid(follow):
    draw_grid("grid.png", 3, 4, lambda row, column: "red" if column == row else "white", {(0, 1), (2, 2)})
    draw_chart("chart.png", [12, 37.5, 44])
    cells, chart = follow("grid", examples("grid"), "grid.png", "chart.png")
    assert "a  b* b  b \nb  a  b  b \nb  b  a* b \na=#ff0000 b=#ffffff" in cells
    heights = [float(line.split()[-1]) for line in chart.splitlines()[1:]]
    assert heights == pytest.approx([12, 37.5, 44], abs=0.3) and "#1f77b4" in chart


def test_charts_with_a_log_scale_or_only_grid_lines_and_a_grid_in_a_box(script):
    pixels = script("grid", "pixels")
    for file, heights, options in [("a.jpg", [3, 250], {"log": True}), ("b.png", [8, 23], {"ticks": False})]:
        draw_chart(file, heights, **options)
        ys = pixels.ticks(file, "y")
        value = (
            pixels.axis(ys[0], 1000, ys[-1], 1, log=True)
            if "log" in options
            else pixels.axis(ys[0], 50, ys[-1], 0)
        )
        assert [value(bar["top"]) for bar in pixels.shapes(file, "#1f77b4")] == pytest.approx(
            heights, rel=0.04
        )
    assert len(pixels.ticks("a.jpg", "x")) == 7
    draw_grid("grid.png", 2, 2, lambda row, column: "white", {(1, 1)})
    for box in ([0.5, 0, 1, 1], [50, 0, 100, 100]):
        assert pixels.cell_map("grid.png", 2, 1, box).startswith("a \na*\n")


def chess_steps(follow):
    draw_grid("board.png", 8, 8, lambda row, column: ("wheat", "peru")[(row + column) % 2], set())
    without_stockfish = "print(best_moves(board, stockfish=False))"
    return follow("chess", [*examples("chess"), without_stockfish], "board.png")


@pytest.mark.parametrize("level", ["confined", "restricted"])
def test_chess(follow, request, level):
    if level == "restricted":
        request.getfixturevalue("without_landlock")
    _, solved, searched = chess_steps(follow)
    assert "white: Kg1 Re1 Pf2 Pg2 Ph2\nblack: Kg8 Pf7 Pg7 Ph7" in solved
    assert ("Stockfish, best first" in solved) == HAS_STOCKFISH
    assert "Re8# (mates in 1)" in solved and "Re8# (mates in 1)" in searched and "A search of" in searched


@pytest.mark.parametrize(
    ("fen", "start"),
    [
        ("kbK5/pp6/1P6/8/8/8/8/R7 w - - 0 1", "Ra6 (mates in 2)"),  # a quiet first move
        ("5r1k/6pp/7N/3Q4/8/8/8/6K1 w - - 0 1", "Qg8+ (mates in 2)"),
        ("6k1/8/8/8/3n4/8/8/2Q3K1 b - - 0 1", "Ne2+ (+3.0 pawns)"),
        ("8/5P1k/5K2/8/8/8/8/8 w - - 0 1", "f8=R (mates in 2)"),  # a queen would stalemate
    ],
)
def test_the_search_that_stands_in_for_stockfish(script, monkeypatch, fen, start):
    monkeypatch.setattr(script("chess", "chess_search"), "MOST_POSITIONS", 10_000)
    assert script("chess", "chess_engine").best_moves(fen, stockfish=False).splitlines()[1].startswith(start)


def test_the_search_says_when_it_finds_no_win(script, monkeypatch):
    monkeypatch.setattr(script("chess", "chess_search"), "MOST_POSITIONS", 1000)
    engine = script("chess", "chess_engine")
    assert "It found no win" in engine.best_moves(engine.chess.Board(), stockfish=False)


def test_a_board_that_is_drawn_from_blacks_side(script):
    rows = ["R..K....", "P......."] + ["........"] * 5 + ["..k....r"]
    board = script("chess", "chess_engine").position(rows, bottom="black", to_move="Black")
    assert board.fen() == "r4k2/8/8/8/8/8/7P/4K2R b K - 0 1"


def test_a_misread_position_is_refused(script):
    position = script("chess", "chess_engine").position
    with pytest.raises(ValueError, match=r"impossible .*king"):
        position(["K......."] + ["........"] * 7, "white", "white")
    with pytest.raises(ValueError, match=r"These have \[7, 8"):
        position(["K......"] + ["........"] * 7, "white", "white")


def test_video(follow):
    with av.open("clip.mp4", "w") as file:
        stream = file.add_stream("mpeg4", rate=4, width=160, height=120)
        for number in range(40):
            frame = numpy.full((120, 160, 3), 90, "uint8")
            if 20 <= number < 24:
                frame[30:70, 20:60] = (255, 0, 0)
            file.mux(stream.encode(av.VideoFrame.from_ndarray(frame)))
        file.mux(stream.encode())
    scanned, narrowed, zoomed = follow("video", examples("video"), "clip.mp4")
    assert all(re.search(r"\b(0:0)?5(\.\d+)?\b", output) for output in (scanned, narrowed, zoomed))


def test_table(follow):
    book = openpyxl.Workbook()
    rows = [("Port", "Crates"), ("Oslo", 10), ("oslo ", 25), ("Riga", "1 200 t"), ("Bari", 7), ("Bari", 7)]
    for row in [*rows, ("Gesamt", 49), ("Total", None)]:
        book.active.append(row)
    book.save("sales.xlsx")
    checked, frame = follow("table", [*examples("table"), "print(len(df))"], "sales.xlsx")
    assert (
        "rows [4] are the same as an earlier row" in checked and "rows [6] are named like totals" in checked
    )
    assert "'Crates' has text among its numbers: ['1 200 t']" in checked and "['Oslo', 'oslo" in checked
    assert "CHECK: rows[5] are totals" in checked and frame == "7"


def test_a_clean_table_has_no_traps_and_subtotals_are_found(script, capsys):
    check = script("table", "table_check").check
    check(pandas.DataFrame({"day": [1, 2, 3, 4, 5], "port": list("abcde"), "sold": [4.5, 9, 2, 8, 1]}))
    assert "No trap was found" in capsys.readouterr().out
    check(
        pandas.DataFrame({"sold": [1, 2, 4, 7, 10, 20, 40, 70, 77], "price": [f"${n}.50" for n in range(9)]})
    )
    printed = capsys.readouterr().out
    assert "'sold' in rows [3, 7, 8] equals the sum" in printed and "'price' is text" in printed


def test_past_pages(follow, serve, monkeypatch):
    wiki = serve(mediawiki)
    monkeypatch.setattr(wikipedia, "WIKIPEDIA", wiki.url)
    monkeypatch.setattr(wikimedia, "allowances", wikimedia.Allowances())
    sources = [
        source.replace("Page title", "Port Crate").replace("some words", "19 cranes")
        for source in examples("past-pages")
    ]
    old, history, first, changed = follow("past-pages", sources, allowed_private_hosts=(wiki.host,))
    assert (
        "12 cranes" in old and history.startswith("3 ") and "2019-03-01" in history and "2022" not in history
    )
    assert first.startswith("{'id': 3,")
    assert "-A port with 12 cranes" in changed and "+A port with 19 cranes" in changed


JATS = b"""<?xml version="1.0"?><article><body><table-wrap><table><thead><tr><th>Year</th><th>Tides</th></tr></thead>
<tbody><tr><td>1989</td><td>704</td></tr></tbody></table></table-wrap></body></article>"""


def openalex_work(title, date, doi=None):
    author = {"id": "https://openalex.org/A5", "display_name": "Åsa Surname"}
    return {
        "title": title,
        "publication_date": date,
        "doi": doi,
        "type": "article",
        "authorships": [{"author": {"id": None, "display_name": "Bo Other"}}, {"author": author}],
        "primary_location": {"source": None, "landing_page_url": "https://example.org/1", "pdf_url": None},
    }


@pytest.fixture
def indexes(serve):
    """OpenAlex, Crossref and Europe PMC, with the fields that their documentation and replies have."""
    work = openalex_work("Tides of Crate Bay", "2019-04-01", "https://doi.org/10.1234/Tide.1")
    item = {
        "DOI": "10.1234/tide.1",
        "type": "journal-article",
        "title": ["Tides of Crate Bay"],
        "author": [{"given": "Åsa", "family": "Surname"}, {"name": "The Tide Group"}],
        "issued": {"date-parts": [[2019, 4]]},
        "container-title": ["Sea Notes"],
    }

    def handle(request):
        if request.path.startswith("/openalex") and server.is_used_up:
            return Reply({"error": "Rate limit exceeded"}, 429)
        if request.path == "/openalex/works/doi:10.1234/tide.1":
            shut = {"is_oa": False, "landing_page_url": f"{server.url}/shop"}
            draft = {"is_oa": True, "version": "submittedVersion", "pdf_url": f"{server.url}/draft.pdf"}
            printed = {"is_oa": True, "version": "publishedVersion", "landing_page_url": f"{server.url}/free"}
            return work | {"locations": [shut, draft, printed]}
        if request.path == "/openalex/works" and request.query["filter"] == "author.id:A5":
            page = {"1": openalex_work("First Waves", "2008-01-01"), "2": work}[request.query["page"]]
            return {"meta": {"count": 2}, "results": [page]}
        replies = {
            "/openalex/works": {"meta": {"count": 1}, "results": [work]},
            "/crossref/works": {"message": {"items": [item]}},
            "/pmc/search": {"resultList": {"result": [{"pmcid": "PMC7", "isOpenAccess": "Y"}]}},
            "/pmc/PMC7/fullTextXML": Reply(JATS, headers={"Content-Type": "application/xml"}),
            "/free": "<p>These are the words near the fact: the tide rose 7 m.</p>",
        }
        return replies.get(request.path, Reply("", 404))

    server = serve(handle)
    server.is_used_up = False
    server.addresses = {"OPENALEX": "/openalex", "CROSSREF": "/crossref", "EUROPE_PMC": "/pmc"}
    return server


def test_papers(follow, indexes):
    addresses = {name: indexes.url + path for name, path in indexes.addresses.items()}
    sources = [
        f"import scholar; vars(scholar).update({addresses})",
        *examples("papers"),
        "full_text(paper['doi'])",
        "import io, pandas; url = full_text(paper['doi'])[2]; pandas.read_html(io.StringIO(read(url)))",
    ]
    _, found, text, works, urls, table = follow("papers", sources, allowed_private_hosts=(indexes.host,))
    assert found.count("Tides of Crate Bay") == 1 and "the tide rose 7 m" in text
    assert "1989    704" in table
    assert works.index("First Waves") < works.index("Tides of Crate Bay")
    copies = [indexes.url + path for path in ("/free", "/draft.pdf", "/pmc/PMC7/fullTextXML")]
    assert urls == str([*copies, "https://doi.org/10.1234/tide.1"])
    filters = [request.query["filter"] for request in indexes.requests[:2]]
    assert filters == [
        "from_publication_date:2018-01-01,to_publication_date:2020-12-31",
        "from-pub-date:2018,until-pub-date:2020",
    ]


def test_papers_are_found_when_one_index_is_used_up(script, indexes, monkeypatch, capsys):
    scholar = script("papers", "scholar")
    for name, path in indexes.addresses.items():
        monkeypatch.setattr(scholar, name, indexes.url + path)
    assert len(scholar.works_of("asa surname", "https://doi.org/10.1234/TIDE.1")) == 2
    with pytest.raises(ValueError, match="Its authors are"):
        scholar.works_of("Nobody", "10.1234/tide.1")
    indexes.is_used_up = True
    (paper,) = scholar.find("Tides?", author="Surname")
    assert (paper["authors"], paper["date"], paper["in"]) == (
        "Åsa Surname, The Tide Group",
        "2019-04",
        "Sea Notes",
    )
    assert (
        scholar.full_text(paper["doi"])[0].endswith("PMC7/fullTextXML") and "429" in capsys.readouterr().out
    )
