"""The parts of the benchmark of roundabout questions, on a corpus of three made-up pages."""

import collections
import contextlib
import gzip
import json
import socket
import subprocess
from pathlib import Path

import pytest
import requests

from benchmarks.loopback import only_loopback
from benchmarks.roundabout import __main__ as command
from benchmarks.roundabout import corpus, questions, results, search, site
from benchmarks.roundabout.questions import LabelledQuestion
from tests.fakes.model import code, final

FILLER = "The tide came in. " * 40
PAGES = {
    "a/birds.html": f"<title>Birds</title><script>otter()</script><p>{FILLER}A grey heron weighs 2 kg.",
    "a/boats.md": f"# Boats\n{FILLER}The ferry is grey, and is called Heron.",
    "b/ports.csv": "port,tonnes\nAyr,5\n",
}


@pytest.fixture
def folder(tmp_path):
    for path, text in PAGES.items():
        file = tmp_path / site.PAGES / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
    search.build_index(tmp_path / site.PAGES, tmp_path / site.INDEX)
    return tmp_path


def test_the_halves_share_no_question_and_have_the_same_levels():
    tune, held_out = (questions.half(name) for name in questions.HALVES)
    assert len({question.id for question in tune + held_out}) == 40
    for half in (tune, held_out):
        assert collections.Counter(question.level for question in half) == {1: 10, 2: 8, 3: 2}
        assert all(isinstance(question.answer, str) for question in half)


@pytest.mark.parametrize(
    ("query", "paths"),
    [
        ("What does a heron weigh?", ["a/birds.html", "a/boats.md"]),
        ('"called heron"', ["a/boats.md"]),
        ('site:ports NEAR( "* -', ["b/ports.csv"]),
        ("otter", []),
        ("the", []),
    ],
)
def test_the_search_ranks_pages_by_their_visible_words(folder, query, paths):
    assert [hit.path for hit in search.search(folder / site.INDEX, query)] == paths


def test_a_result_has_a_snippet_around_the_match_and_leads_to_its_page(folder):
    with contextlib.closing(site.serve(folder)) as web:
        [hit] = requests.get(f"{web.url}/search", {"q": "weighing"}).json()["results"]
        assert hit["title"] == "Birds" and hit["content"].endswith("weighs 2 kg.")
        assert len(hit["content"]) < len(FILLER) / 2
        assert requests.get(hit["url"]).text == PAGES["a/birds.html"]
        assert requests.get(f"{web.url}/%2e%2e/{site.INDEX}").status_code == 404


def test_no_other_host_is_found():
    with only_loopback():
        assert socket.getaddrinfo("127.0.0.1", 80)
        with pytest.raises(socket.gaierror):
            socket.getaddrinfo("127.0.0.2", 80)


def test_a_pinned_commit_is_fetched_and_its_news_pages_are_named_by_their_address(tmp_path):
    repository = tmp_path / "owner" / "news"
    (repository / "html").mkdir(parents=True)
    (repository / "html" / "abcdef.html.gz").write_bytes(gzip.compress(b"<p>Rain"))
    (repository / "ground-truth.json").write_text('{"abcdef": {"url": "https://www.a.example/2019/rain/"}}')
    git = ["git", "-C", repository, "-c", "user.name=a", "-c", "user.email=a@a.example"]
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "Add"]):
        subprocess.run([*git, *arguments], check=True)
    commit = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()

    source = corpus.Source("news", "owner/news", commit, ("*.json", "*.gz"))
    corpus.download(tmp_path / "pages", tmp_path.as_uri(), (source,))
    assert (tmp_path / "pages/news/a.example/rain-abcd.html").read_text() == "<p>Rain"


@pytest.mark.parametrize("agent", ["ours", "stock"])
def test_a_run_is_scored_and_goes_on_where_it_stopped(folder, model, monkeypatch, capsys, agent):
    asked = [
        LabelledQuestion("heron", 1, "What does it weigh?", "2", ["a/birds.html"]),
        LabelledQuestion("lost", 2, "What is it?", "9"),
    ]
    monkeypatch.setattr(questions, "half", lambda name: asked)
    fake = model(code("print(web_search('heron'))"), final("2"))
    out = Path(folder, "rows.jsonl")
    out.write_text('{"id": "heron", "cut sh')
    command_line = [agent, str(folder), "--url", fake.url, "--model", "fake", "--out", str(out)]

    command.main([*command_line, "--levels", "1"])
    assert "weighs 2 kg" in json.dumps(fake.bodies[1])
    assert results.load(out)["heron"]["input_tokens"] == 100 * len(fake.bodies)
    fake.bodies.clear()
    command.main(command_line)
    assert fake.bodies and "weigh" not in json.dumps(fake.bodies)
    report = capsys.readouterr().out
    assert "Right: 50.0% (1 of 2; 9.5% to 90.5%)" in report and "Searched: 1 of 1" in report
