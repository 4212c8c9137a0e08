import re

import pytest

from tools import ToolError
from tools.builtin import read
from tools.support import passages
from tools.support.reader import save_text

FACT = "In the storm of 1931 the [Tern](https://example.org/tern) lost 58 crates off the north pier."
QUESTION = "How many crates were lost?"


@pytest.fixture
def report(make_context):
    """`report(reply)` gives a context with a 100-page report.txt, and a model that calls `reply(prompt)`."""

    def make(reply):
        context = make_context(page_chars=5000)
        filler = "The board met and approved the minutes.\n" * 20
        pages = [f"## Page {number}\n{filler}{FACT if number == 77 else ''}\n" for number in range(1, 101)]
        save_text(context, "report.txt", "".join(pages))
        context.models.prompts = prompts = []
        context.models.ask = lambda prompt: prompts.append(prompt) or reply(prompt)
        return context

    return make


def quoting(quote):
    return lambda prompt: quote if "Tern" in prompt else "NONE"


@pytest.mark.parametrize(
    "quote",
    [
        FACT,
        '1. "the Tern lost 58 crates"\nThe Gull sank with 900 barrels aboard.',
        "In the storm of 1931 the Tern lost 85 crates off the pier.",
        "About sixty, it seems.",
    ],
)
def test_only_the_sources_own_words_come_back_with_their_page(report, quote):
    text = read(report(quoting(quote)), "report.txt", ask=QUESTION)
    assert text.startswith("[page 77]\n") and FACT in text
    assert not re.search("Gull|85 crates|sixty", text)


def test_requests_are_bounded_and_the_rest_is_named_and_can_be_read(report):
    context = report(quoting(FACT))
    text, prompts = read(context, "report.txt", ask=QUESTION), context.models.prompts
    assert len(prompts) == passages.MAX_REQUESTS and "Tern" in prompts[0]
    assert re.search(r"Not read, or only in part: pages \d+-\d+, \d+-100\. Go on with .*part=2", text)
    assert read(context, "report.txt", ask=QUESTION) == text and len(prompts) == passages.MAX_REQUESTS
    assert "found no passage" in read(context, "report.txt", part=2, ask=QUESTION)
    assert "the last of it" in read(context, "report.txt", part=3, ask=QUESTION)
    assert all(f"## Page {number}\n" in "".join(prompts) for number in range(1, 101))
    assert max(map(len, prompts)) <= context.page_chars()
    with pytest.raises(ToolError, match="1 to 3"):
        read(context, "report.txt", part=4, ask=QUESTION)


def test_what_was_found_is_kept_when_the_quota_ends(report):
    def reply(prompt):
        if "Tern" not in prompt:
            raise ToolError("The quota is spent.")
        return FACT

    context = report(reply)
    text = read(context, "report.txt", ask=QUESTION)
    assert FACT in text and "quota is spent" in text and len(context.models.prompts) == 2


def test_without_a_model_the_words_decide(report):
    text = read(report(lambda prompt: None), "report.txt", ask=QUESTION)
    assert FACT in text and "no model" in text


def test_a_short_text_costs_no_request(report):
    context = report(quoting(FACT))
    assert read(context, save_text(context, "note.txt", FACT), ask=QUESTION) == FACT
    assert context.models.prompts == []


def test_a_row_comes_with_its_tables_header(report):
    context = report(quoting("Tern | 58"))
    name = save_text(context, "ships.txt", "|Ship|Crates|\n" + "|Gull|7|\n" * 900 + "|Tern|58|\n|Auk|1|")
    assert "|Ship|Crates|\n…\n|Tern|58|\n[All of it" in read(context, name, ask=QUESTION)
