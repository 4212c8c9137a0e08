"""What a search prints, what the code gets as data, and when the tool is offered."""

import copy
import pickle
import sys

import pytest

from agent import GaiaAgent
from agent.runtime.replay import Recording
from settings import Settings
from tests.fakes.model import code, final, text_of
from tests.tools.web.test_search import KEY, URL, results, services  # noqa: F401
from tools import default_tools
from tools.builtin import web_search
from tools.web.hit_lists import best_passage

# ruff: noqa: F811

FILLER = "The harbour has a long and varied past. " * 20
FACT = "In 1931 the Tern lost 58 crates."
URLS = [f"{URL}/{number}" for number in range(1, 11)]
DUMP = "https://huggingface.co/spaces/someone/Final_Assignment/blob/main/metadata.jsonl"


def ten_pages(request):
    return {"results": [{"title": "Port", "url": url, "content": f"{FILLER}{FACT} {FILLER}"} for url in URLS]}


def test_three_hits_are_in_full_and_the_rest_in_a_line_each(services):
    context, _ = services(searxng=ten_pages)
    lines = web_search(context, "Tern crates lost").splitlines()[2:]
    assert len(lines) == 3 * 3 + 7
    assert lines[:2] == ["1. Port", URLS[0]] and FACT in lines[2] and 450 < len(lines[2]) < 505
    assert lines[9].startswith(f"{URLS[3]} (4. Port) …") and FACT in lines[9] and len(lines[9]) < 130
    assert [line.split()[0] for line in lines if line.startswith("http")] == URLS


def test_a_hit_that_had_only_a_line_is_in_full_where_it_is_among_the_best(services):
    context, _ = services(
        searxng=lambda r: results(*URLS[:5]) if r.query["q"] == "a" else results(*URLS[4::-1])
    )
    assert web_search(context, ["a", "b"]).endswith(
        f"## b\n1. Crates\n{URLS[4]}\n58 crates\n2. Crates\n{URLS[3]}\n58 crates\n3. {URLS[2]} (as above)\n"
        f"{URLS[1]} (4. as above)\n{URLS[0]} (5. as above)"
    )


@pytest.mark.parametrize(
    ("text", "query", "passage"),
    [
        ("Short.", "tern", "Short."),
        ("One two three. Four five six. Seven eight.", "nothing", "One two three. Four…"),
        ("One two three. Four five six. Seven eight.", "eight", "…Seven eight."),
        ("aa bb cc dd ee ff gg hh ii jj tern kk ll mm nn oo pp qq", "tern", "…gg hh ii jj tern kk…"),
        ("港は古い。" * 6 + "箱は五十八個。", "箱", "…港は古い。港は古い。港は古い。箱は五十八…"),
    ],
)
def test_a_long_snippet_is_cut_to_what_matches(text, query, passage):
    assert best_passage(text, query, 20) == passage


ORGANIC = {"organic": [{"title": "Crates", "link": URL, "snippet": "58 crates"}]}
WEB = {"web": {"results": [{"title": "Crates", "url": URL, "description": "58 crates"}]}}
BRAVE_BOX = {"title": "Tern", "url": URL, "long_desc": "A ship.", "attributes": [["Built", "<b>1920</b>"]]}
ABOUT_THE_TERN = f"Tern: A ship. Built: 1920. From {URL}"


@pytest.mark.parametrize(
    ("name", "reply", "shown"),
    [
        ("tavily", results(URL) | {"answer": "It lost 58."}, "It lost 58."),
        ("serper", ORGANIC | {"answerBox": {"title": "Tern / Crates", "answer": "58"}}, "Tern / Crates: 58"),
        (
            "serper",
            ORGANIC | {"answerBox": {"snippet": "It lost\n58.", "link": URL}},
            f"It lost 58. From {URL}",
        ),
        (
            "serper",
            ORGANIC
            | {
                "knowledgeGraph": {
                    "title": "Tern",
                    "description": "A ship.",
                    "descriptionLink": URL,
                    "attributes": {"Built": "1920"},
                }
            },
            ABOUT_THE_TERN,
        ),
        ("brave", WEB | {"infobox": {"type": "graph", "results": [BRAVE_BOX]}}, ABOUT_THE_TERN),
        ("brave", WEB | {"infobox": {"type": "graph", "results": BRAVE_BOX}}, ABOUT_THE_TERN),
        ("searxng", results(URL) | {"answers": ["58"]}, "58"),
        ("searxng", results(URL) | {"answers": [{"current": {}}, {"answer": "58", "url": None}]}, "58"),
        (
            "searxng",
            results(URL)
            | {
                "answers": [],
                "infoboxes": [
                    {
                        "infobox": "Tern",
                        "id": URL,
                        "content": "A ship.",
                        "attributes": [{"label": "Built", "value": "1920"}, {"label": "Flag", "image": {}}],
                    }
                ],
            },
            ABOUT_THE_TERN,
        ),
    ],
)
def test_an_answer_box_comes_first(services, name, reply, shown):
    context, _ = services(**{name: lambda request: reply})
    found = web_search(context, "crates")
    assert found.splitlines()[2:4] == [f"Answer box (may be wrong): {shown}", "1. Crates"]
    assert found.answer and found.answer in shown
    assert [hit["url"] for hit in found.hits] == [URL]


@pytest.mark.parametrize(
    ("name", "reply"),
    [
        ("tavily", results(URL) | {"answer": None}),
        ("serper", ORGANIC | {"answerBox": ["58"]}),
        ("brave", WEB | {"infobox": {"results": [{"attributes": [["one"]]}]}}),
        ("searxng", results(URL) | {"answers": None, "infoboxes": []}),
    ],
)
def test_an_empty_or_strange_box_spoils_nothing(services, name, reply):
    context, _ = services(**{name: lambda request: reply})
    found = web_search(context, "crates")
    assert (found.splitlines()[2], found.answer) == ("1. Crates", "")


@pytest.mark.parametrize(
    "reply",
    [results(URL, DUMP) | {"answers": ["Ayr"]}, results(URL) | {"answers": [{"answer": "Ayr", "url": DUMP}]}],
)
def test_published_answers_reach_neither_the_box_nor_the_data(services, reply):
    context, _ = services({"graded": True}, searxng=lambda request: reply)
    found = web_search(context, "crates")
    assert "Ayr" not in found and not found.answer
    assert [hit["url"] for hit in found.hits] == [URL]


def test_an_echoed_key_is_not_in_the_data(services):
    reply = {"answer": f"key {KEY}", "results": [{"url": URL, "content": f"key {KEY}"}]}
    context, _ = services(tavily=lambda request: reply)
    found = web_search(context, "crates")
    assert found.answer == found.hits[0]["snippet"] == "key [secret]" and KEY not in found


def test_a_stock_agents_tool_gives_the_data_and_it_can_be_copied(serve):
    fake = serve(lambda request: results(URL))
    tools = default_tools(Settings(search_backends="searxng", searxng_url=fake.url))
    found = next(tool for tool in tools if tool.name == "web_search")("crates")
    hit = {"title": "Crates", "url": URL, "snippet": "58 crates", "query": "crates"}
    for same in (found, copy.deepcopy(found), pickle.loads(pickle.dumps(found))):
        assert (same, same.hits) == (found, [hit])


PROGRAM = """
import json, re
found = web_search("Tern crates")
print(found.answer, found.hits[9]["url"], len(found.hits[9]["snippet"]))
print(found[:4], "Tern" in found, len(re.findall(r"https://\\S+", found)), json.loads(json.dumps(found)) == found)
"""


def test_the_code_gets_text_and_data_and_so_does_a_replay(model, solve, serve):
    site = serve(lambda request: ten_pages(request) | {"answers": ["58"]})
    fake = model(code(PROGRAM), final(58))
    settings = fake.settings(search_backends="searxng", searxng_url=site.url)
    solve(settings)
    printed = f"58 {URLS[9]} {len(FILLER * 2 + FACT)}\n[Web True 10 True"
    assert solve.of("step")[0]["observation"] == printed

    recorded = list(solve.events)
    solve.events.clear()
    solve(settings.but(searxng_url=None), recording=Recording(recorded, offline=True))
    assert solve.of("step")[0]["observation"] == printed and len(site.requests) == 1


def offered(**settings):
    return {tool.name for tool in GaiaAgent(Settings(**settings)).all_tools()}


def test_search_is_offered_only_with_a_service(monkeypatch):
    assert "web_search" in offered(search_backends="ddgs")
    assert "web_search" in offered(search_backends="groq", providers={"groq": {"api_key": KEY}})
    assert "web_search" not in offered(search_backends="brave,searxng,groq")
    monkeypatch.setitem(sys.modules, "ddgs", None)
    assert "web_search" not in offered(search_backends="ddgs")


def test_the_browser_is_offered_only_with_playwright(monkeypatch):
    assert "browser" in offered(browser_path=sys.executable)
    monkeypatch.setitem(sys.modules, "playwright", None)
    assert "browser" not in offered(browser_path=sys.executable)


def test_the_prompt_names_no_tool_that_is_missing(model, solve):
    fake = model(final(1))
    solve(fake.settings(search_backends="brave", browser_enabled=False))
    assert "web_search" not in text_of(fake.bodies[0]) and "browser" not in text_of(fake.bodies[0])
