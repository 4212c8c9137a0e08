import json

import pytest

from tests.fakes.server import Reply
from tools import ToolError
from tools.builtin import archived, download, read
from tools.web._answer_keys import why

VERSE = "the tide came in at half past nine and took the crates from off the line"
QUESTION = (
    f'A harbour song says "{VERSE}". According to the port’s own ledger for 1931, how many crates '
    "were lost that night? Give your answer as a number."
)


@pytest.mark.parametrize(
    "url",
    [
        "https://huggingface.co/datasets/gaia-benchmark/GAIA/resolve/main/2023/validation/metadata.parquet",
        "https://datasets-server.huggingface.co/rows?dataset=someone%2FGAIA&split=validation",
        "https://huggingface.co/datasets/someone/GAIA-annotated",
        "https://huggingface.co/spaces/someone/Final_Assignment_Template/blob/main/app.py",
        "https://raw.githubusercontent.com/someone/agent/main/data/gaia/metadata.jsonl",
        "https://web.archive.org/web/2025/https://github.com/someone/gaia-agent/blob/main/answers.json",
    ],
)
def test_known_dumps(url):
    assert why(url, "", QUESTION)


@pytest.mark.parametrize(
    "url",
    [
        "https://en.wikipedia.org/wiki/Gaia",
        "https://www.cosmos.esa.int/web/gaia/answers",
        "https://huggingface.co/datasets/someone/gaia-dr3",
        "https://github.com/someone/gaia-benchmark-stars",
        "https://github.com/someone/gaia/issues/12",
        "https://github.com/someone/birds/blob/main/metadata.jsonl",
        "https://huggingface.co/learn/agents-course",
    ],
)
def test_other_addresses_are_not_dumps(url):
    assert why(url, "", QUESTION) is None


@pytest.mark.parametrize(
    "text",
    [
        f"Q: {QUESTION}\nA: 58",
        f"{'Filler. ' * 5000}<p><b>Answer</b> 58</p><p>{QUESTION.replace('’', '&rsquo;').upper()}</p>",
        json.dumps({"q": QUESTION.replace(". ", ".\n"), "gold": "58"}),
        f'"task_id": "1", "Question": "{QUESTION[:110]}…',
        f"…{QUESTION[-110:]} groundTruth: 58",
        '{"task_id": "2", "Question": "Another?", "Final answer": "1", "Annotator Metadata": {}}',
    ],
    ids=range(6),
)
def test_the_question_beside_an_answer(text):
    assert why("https://blog.test/", text, QUESTION)


@pytest.mark.parametrize(
    "text",
    [
        f"Harbour songs. {VERSE}. The answer to this verse is sung by the crew.",
        "The port's own ledger for 1931. How many crates were lost that night? Answer: 58.",
        f"{VERSE}: a study. Our model's final answer is close to the ground truth.",
        f"You searched for: {QUESTION}",
        f"{QUESTION} {'Filler. ' * 500} Answers to other things.",
    ],
    ids=range(5),
)
def test_legitimate_sources(text):
    assert why("https://port.test/", text, QUESTION) is None


def test_a_short_question_may_be_answered_by_any_page():
    assert why("https://faq.test/", "What is a crate? Answer: a box.", "What is a crate?") is None


@pytest.mark.parametrize("use", [read, download])
def test_a_key_is_withheld_on_graded_tasks_alone(serve, visitor, use):
    site = serve(lambda request: f"<p>{QUESTION}</p><p>Final answer: 58</p>")
    context = visitor(site, question=QUESTION, graded=True)
    for _ in range(2):
        with pytest.raises(ToolError, match="primary sources"):
            use(context, f"{site.url}/key")
    reason = "it repeats the question beside an answer"
    assert context.note.events == [{"type": "answer_key_skipped", "url": f"{site.url}/key", "reason": reason}]
    assert list(context.workspace.glob("[!.]*")) == []
    assert use(visitor(site, question=QUESTION), f"{site.url}/key")


def test_a_key_that_shows_only_once_parsed_is_withheld(serve, visitor):
    body = f"{QUESTION}\nAnswer: 58".encode("utf-16")
    site = serve(lambda request: Reply(body, headers={"Content-Type": "text/plain"}))
    context = visitor(site, question=QUESTION, graded=True)
    for use in (read, download):
        with pytest.raises(ToolError, match="skipped"):
            use(context, f"{site.url}/key.txt")
    assert list(context.workspace.glob("[!.]*")) == []


def test_a_dump_is_not_reached_by_a_redirect_or_the_archive(serve, visitor):
    dump = "/mirror/huggingface.co/datasets/gaia-benchmark/GAIA"
    site = serve(lambda request: Reply(status=302, headers={"Location": dump}))
    context = visitor(site, graded=True)
    with pytest.raises(ToolError, match="known source"):
        download(context, site.url)
    with pytest.raises(ToolError, match="known source"):
        archived(context, site.url + dump, "2025")
    assert len(site.requests) == 1
