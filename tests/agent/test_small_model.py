from pathlib import Path

import pytest

from agent import GaiaAgent
from agent.models import embedded
from agent.models.messages import Completion
from agent.runtime.replay import Recording
from agent.stages import small_model
from settings import Settings
from tests.fakes.model import code, final, text_of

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
    (path := Path("it's.csv")).write_text("port;tonnes\nAyr;5\nHull;7\nLeith;9\n")
    bodies = play(code("final_answer(sum(row['tonnes'] for row in rows))"))
    assert solve(SETTINGS, "How much in all?", path).answer == "21"
    assert "3 like {'port': 'Ayr', 'tonnes': 5}" in text_of(bodies[0]) and len(text_of(bodies[0])) < 1500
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
