from pathlib import Path

import pytest

from agent import GaiaAgent
from agent.models import embedded
from agent.models.messages import Completion
from agent.runtime.replay import Recording
from agent.stages import evidence, small_model
from agent.stages.small_passages import Page, best_passages
from settings import Settings
from tests.fakes.model import code, final, text_of
from tests.fakes.server import Reply

SETTINGS = Settings(llm_provider="embedded")


@pytest.fixture
def play(monkeypatch):
    """`play(*script)` stands in for the embedded model, and returns the list of its requests.

    The last item repeats. None is a reply that never comes.
    """

    def start(*script):
        bodies = []

        def chat(body, settings, limits, tell):
            bodies.append(body)
            text = script[min(len(bodies), len(script)) - 1]
            if text is None:
                limits.discount(-1000)
                limits.check()
            return Completion(text=text)

        monkeypatch.setattr(embedded, "chat", chat)
        return bodies

    return start


def test_a_table_is_loaded_and_shown_before_the_first_request_and_it_replays(play, solve):
    (path := Path("it's.csv")).write_text("port;tonnes\nAyr;5\nHull;7\nLeith;9\nTotal;21\n")
    bodies = play(code("final_answer(sum(row['tonnes'] for row in rows))"))
    assert solve(SETTINGS, "How much in all?", path).answer == "21"
    assert "3 like {'port': 'Ayr', 'tonnes': 5}" in text_of(bodies[0]) and len(text_of(bodies[0])) < 1500
    assert "`total_rows` is a list of 1 like {'port': 'Total', 'tonnes': 21}" in text_of(bodies[0])
    again = solve(SETTINGS, "How much in all?", path, recording=Recording(list(solve.events), offline=True))
    assert (again.answer, len(bodies)) == ("21", 1)


def test_a_long_text_is_loaded_whole_and_shown_in_part(play, solve):
    (path := Path("notes.txt")).write_text("The ferry was late.\n" + "All was calm.\n" * 900 + "Bye")
    bodies = play(code("print(text)"), code("final_answer(text.count('calm'))"))
    assert solve(SETTINGS, "How often was it calm?", path).answer == "900"
    assert "The ferry was late" in text_of(bodies[0]) and "Bye" not in text_of(bodies[0])


def test_a_long_output_keeps_its_start_and_what_bears_on_the_question(play, solve):
    lines = "print('Top');[print('The heron weighs 2 kg' if n == 300 else f'row {n}') for n in range(600)]"
    bodies = play(code(lines), final(2))
    solve(SETTINGS, "What does the heron weigh?")
    shown = bodies[1]["messages"][-1]["content"]
    assert "Top" in shown and "heron weighs 2" in shown and len(shown) < small_model.OUTPUT_CHARS + 50


def test_the_users_tools_and_instructions_are_in_the_prompt(play, solve):
    def tide(port: str) -> str:
        """The time of high tide."""
        return "noon"

    bodies = play(code("final_answer(tide('Ayr'))"))
    assert solve(GaiaAgent(SETTINGS, tools=[tide], instructions="Be brief.")).answer == "noon"
    assert "tide(port" in text_of(bodies[0]) and "Be brief." in text_of(bodies[0])


def test_a_model_that_repeats_itself_is_stopped_and_what_it_printed_is_the_answer(play, solve):
    play(code("print(6 * 7)"))
    result = solve(SETTINGS)
    assert (result.answer, result.steps, result.stop_reason) == ("42", 2, "max_steps")


def test_a_model_that_keeps_failing_is_asked_for_its_best_answer(play, solve):
    bodies = play(code("print(a)"), code("print(b)"), code("print(c)"), final("guess"))
    result = solve(SETTINGS)
    assert (result.answer, result.steps, result.stop_reason) == ("guess", 3, "max_steps")
    assert "'a' is not defined" in text_of(bodies[1]) and "print(a)" not in text_of(bodies[1])


def test_the_best_answer_has_a_time_limit_too_and_it_replays(play, solve):
    play(code("print(6 * 7)"), None)
    result = solve(SETTINGS)
    assert (result.answer, result.stop_reason) == ("42", "timeout")
    assert solve(SETTINGS, recording=Recording(list(solve.events), offline=True)).answer == "42"


@pytest.mark.parametrize(("own", "reason"), [({}, "timeout"), ({"question_timeout_seconds": 900}, "final")])
def test_the_short_time_limit_gives_way_to_the_users(play, solve, monkeypatch, own, reason):
    monkeypatch.setattr(small_model, "WORK_SECONDS", 0)
    play(final("a"))
    result = solve(SETTINGS.but(**own))
    assert (result.answer, result.stop_reason) == ("a", reason)


def test_a_recording_of_the_usual_agent_replays_with_the_usual_agent(model, solve):
    solve(model(code("print(1)"), code("print(1)"), code("print(2)"), final("a")).settings())
    result = solve(SETTINGS, recording=Recording(list(solve.events), offline=True))
    assert (result.answer, result.steps) == ("a", 4)


# The first search, and the passages that the model is shown.

QUESTION = "A ferry sank off Ayr in 1902. Who was its captain?"
FILLER = "<p>The tide came in, and then it went out again.</p>" * 200
PAGES = {
    "/wreck": f"{FILLER}<p>The captain of the ferry was <a href='/ida'>Ida Marsh</a>.</p>{FILLER}",
    "/ida": f"{FILLER}<p>Ida Marsh was born at Tarn.</p>{FILLER}",
}


@pytest.fixture
def web(serve):
    """A site with a search. `web.settings` has the embedded model use it."""

    def respond(request):
        if request.path != "/search":
            return PAGES.get(request.path) or Reply("Gone", status=410)
        path = "/ida" if "Marsh" in request.query["q"] else "/wreck"
        return {"results": [{"title": "Old news", "url": site.url + path, "content": "The tide"}]}

    site = serve(respond)
    site.settings = SETTINGS.but(
        search_backends="searxng", searxng_url=site.url, allowed_private_hosts=site.host
    )
    return site


def last_message(body):
    return body["messages"][-1]["content"]


def test_the_first_request_and_each_search_show_passages_of_the_pages_and_it_replays(play, solve, web):
    bodies = play(code("print(web_search('Ida Marsh born'))"), final("Ida Marsh"))
    assert solve(web.settings, QUESTION).answer == "Ida Marsh"
    assert web.requests[0].query["q"] == "ferry sank off Ayr 1902 captain"
    first, second = map(last_message, bodies)
    assert "ferry was Ida Marsh." in first and first.endswith(QUESTION) and len(first) < 1200
    assert "born at Tarn" in second

    web.requests.clear()
    again = solve(web.settings, QUESTION, recording=Recording(list(solve.events), offline=True))
    assert (again.answer, again.steps, web.requests) == ("Ida Marsh", 2, [])


def test_a_recording_without_a_first_search_replays_without_one(play, solve, web, monkeypatch):
    play(code("final_answer(6 * 7)"))
    with monkeypatch.context() as patch:
        patch.setattr(evidence, "names_something", lambda question: False)
        solve(web.settings.but(stages_off="verify"), QUESTION)
    recording = Recording(list(solve.events), offline=True)
    assert solve(web.settings.but(stages_off="verify"), QUESTION, recording=recording).answer == "42"
    assert solve.of("tool") == []


def test_the_users_own_search_is_used_and_its_failure_costs_no_answer(play, solve):
    def web_search(query: str) -> str:
        """Search."""
        raise OSError("down")

    bodies = play(final("Ida"))
    assert solve(GaiaAgent(SETTINGS, tools=[web_search]), QUESTION).answer == "Ida"
    assert "down" in solve.of("tool")[0]["error"] and last_message(bodies[0]).strip() == QUESTION


def test_an_attachment_is_not_searched_for_but_shows_what_bears_on_the_question(play, solve, web):
    calm = "All was calm.\n" * 300
    (path := Path("log.txt")).write_text(f"{calm}Our captain is Bo Lind.\n{calm}")
    bodies = play(final("Bo Lind"))
    solve(web.settings, QUESTION, path)
    assert "captain is Bo Lind" in last_message(bodies[0]) and not web.requests


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Who founded Oslo?", True),
        ("Who won in 1987?", True),
        ("I have 12 eggs. Then I eat 3. How many are left?", False),
    ],
)
def test_only_a_question_that_names_something_is_searched_for(question, expected):
    assert evidence.names_something(question) is expected


def test_a_short_table_stays_whole_and_a_wrapped_sentence_is_joined():
    filler = "The tide came in and went out.\n" * 50
    table = "|Port|Tonnes|\n" + "".join(f"|Pier {number}|{number}|\n" for number in range(25))
    text = f"{filler}Cargo was weighed at\neach port.\n{table}{filler}"
    shown = best_passages([Page("Docks", text)], "Which port had most cargo?", 900)
    assert shown.startswith("# Docks\n") and f"weighed at each port.\n{table}".strip() in shown
    assert best_passages([Page("Docks", text)], "herons", 900) == ""


def test_the_examples_do_not_search_where_there_is_no_search(play, solve):
    bodies = play(final("7"))
    solve(SETTINGS.but(search_backends=("searxng",)), "What is it?")
    assert "web_search" not in text_of(bodies[0])
    solve(SETTINGS, "What is it?")
    assert "web_search" in text_of(bodies[-1])
