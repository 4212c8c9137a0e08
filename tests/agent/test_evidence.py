"""An answer that was worked out is not doubted. One that was made up goes back once, and is."""

import time
from pathlib import Path

import pytest

from agent import GaiaAgent
from agent.models import embedded
from agent.models.messages import Completion
from agent.runtime.replay import Recording
from agent.stages.evidence import Work, find_gap
from agent.task import Question, Reply, Step, ToolCall
from settings import Settings
from tests.fakes.model import code, error, final, text_of

FOUNDER = "Who founded the Orlen ferry?"
PAGE = (
    "Ida Marsh founded it in St. Brannock on 4 May 1911.\n"
    "Crews: 67, 54, 3 and 2.\nMean delay: 1.93037 minutes. Fare: 115.5. Revenue: $4,382,910.\n"
    "It has 12.480 Kunden, seven captains and a route to Tromsø. They sell strawberries."
)
SEARCHED = Step(Reply(""), "print(web_search('x'))", PAGE, tool_calls=(ToolCall("web_search", "x", PAGE),))


def web_search(query: str) -> str:
    """Search the web."""
    return PAGE


def step(source, output="", thought="", answer=None):
    return Step(Reply(thought), source, output, answer=answer)


def gap(answer, *steps, source=None, thought="", question=FOUNDER, attachments=()):
    """The gap of an answer that follows these steps. `source` is its code, if it was not written out."""
    steps = [*steps, step(source or f"final_answer({answer!r})", thought=thought, answer=answer)]
    calls = [call for each in steps for call in each.tool_calls]
    return find_gap(str(answer), Work(question, question, steps, calls, attachments))


@pytest.mark.parametrize(
    "answer",
    [
        *("Ida Marsh", "Marsh, Ida", "Saint Brannock", "Tromso", "strawberry", "yes"),
        *("115.50", "1.930", "2", "4383000", "4.4", "12480", "7", "05/04/11", "1911-05-04"),
    ],
)
def test_what_was_read_may_be_rounded_or_spelled_another_way(answer):
    assert gap(answer, SEARCHED) is None


@pytest.mark.parametrize("answer", ["Ida Brown", "Leeds", "1987", "1.95", "640", "Ida Marsh, Tom Finch"])
def test_what_is_in_nothing_that_was_read_has_no_source(answer):
    assert gap(answer, SEARCHED) == "source"


def test_a_sum_of_what_was_read_has_evidence_in_code_or_in_a_thought():
    assert gap(126, SEARCHED, source="final_answer(67 + 54 + 3 + 2)") is None
    assert gap(126, SEARCHED, step("print(67 + 54 + 3 + 2)", "126")) is None
    assert gap(126, SEARCHED, thought="The crews are 67, 54, 3 and 2.") is None
    assert gap("Norway", SEARCHED, thought="It goes to Tromsø, which is in Norway.") is None
    assert gap("Norway", SEARCHED, thought="It goes to Tromsø, so probably Norway.") == "source"


def test_code_makes_no_evidence_of_its_own():
    assert gap(173, SEARCHED, source="final_answer(88 + 85)") == "source"
    assert gap("Hans Weber", step("print('Hans Weber')", "Hans Weber")) == "search"
    assert gap(1932, step("year = 1932"), source="final_answer(year)") == "search"
    assert gap(2, source="final_answer(len(['Gull', 'Swan']))") == "search"
    assert gap(88, source="final_answer(2020 - 1932)", question="How old was the pier in 2020?") == "search"


@pytest.mark.parametrize("call", [ToolCall("skill", "skill('x')", "Ida"), ToolCall("read", "x", None, True)])
def test_a_skill_or_a_failed_call_is_no_source(call):
    assert gap("yes", Step(Reply(""), "f()", tool_calls=(call,))) == "search"


@pytest.mark.parametrize(
    ("question", "answer", "how"),
    [
        ("Ann is taller than Bo. Who is shorter?", "Bo", {}),
        ("Ann has 7 crates of 24 jars. How many jars?", 168, {}),
        ("Spell harbour backwards.", "ruobrah", {}),
        ("What is the sum of the primes below 200?", 4227, {"source": "final_answer(sum(primes(200)))"}),
        (
            "You face north, and turn left. Where now?",
            "west",
            {"thought": "A left turn from north gives west, then."},
        ),
    ],
)
def test_a_question_can_hold_its_own_evidence(question, answer, how):
    assert gap(answer, question=question, **how) is None


def test_a_picture_cannot_be_checked():
    assert gap("teal", Step(Reply(""), "look('a.png')", pictures=(b"png",)), attachments=["a.png"]) is None


def test_odd_code_and_long_outputs_are_no_trouble():
    long_page = " ".join(f"word{number} name{number % 977}x {number * 7}" for number in range(20_000))
    read = Step(Reply(""), "print(read(u))", long_page, tool_calls=(ToolCall("read", "u", ""),))
    typed = step(f"names = {[f'Name {number}.5' for number in range(2000)]}", "done")
    start = time.process_time()
    assert gap("1" + "0" * 400, read, typed, step("def ("), step("x = 0x" + "f" * 5000)) == "source"
    assert time.process_time() - start < 10


def test_a_guess_is_sent_to_search_and_the_new_answer_is_checked_and_replays(model, solve):
    found = code("print(web_search('Orlen'))")
    fake = model(final("Tom Finch"), found, final("Ida Marsh\nor so"), final("Ida Marsh"))
    result = solve(GaiaAgent(fake.settings(), tools=[web_search]), FOUNDER)
    assert (result.answer, result.doubts) == ("Ida Marsh", ())
    assert "print(web_search(" in fake.last_message(1) and "single line" in fake.last_message()

    recording = Recording(list(solve.events), offline=True)
    again = GaiaAgent(Settings(llm_provider="embedded")).solve(Question(FOUNDER), recording=recording)
    assert (again.answer, again.steps) == ("Ida Marsh", 4)


@pytest.mark.parametrize("second", [final("Finch"), final("I cannot find it"), error("openai", 400, "No")])
def test_a_guess_goes_back_once_and_is_kept_as_doubtful(model, solve, second):
    fake = model(final("Finch"), second)
    result = solve(fake.settings(), FOUNDER)
    assert (result.answer, result.doubts) == ("Finch", ("nothing was looked up or worked out",))
    assert len(fake.bodies) == 2


def test_a_guess_after_an_excuse_goes_back_too(model, solve):
    fake = model(final("I cannot find it"), final("Finch"), code("print(web_search('x'))"), final("Marsh"))
    assert solve(GaiaAgent(fake.settings(), tools=[web_search]), FOUNDER).answer == "Marsh"


def test_an_answer_that_ignores_its_attachment_is_sent_to_read_it(model, solve):
    (path := Path("log.txt")).write_text("Ayr")
    fake = model(final("Oban"), code("print(read('log.txt'))"), final("Ayr"))
    result = solve(fake.settings(), "Ayr or Oban?", path)
    assert (result.answer, result.doubts) == ("Ayr", ())
    assert "print(read('log.txt'))" in fake.last_message(1)
    doubts = solve(model(final("Oban")).settings(), "Ayr or Oban?", path).doubts
    assert doubts == ("the attachment was never opened",)


def test_a_sum_of_what_was_read_costs_no_request_and_an_earlier_failure_no_doubt(model, solve):
    steps = ["read('gone.txt')", "print(web_search('Orlen'))", "final_answer(67 + 54 + 3 + 2)"]
    fake = model(*map(code, steps))
    result = solve(GaiaAgent(fake.settings(), tools=[web_search]), "How many work for Orlen?")
    assert (result.answer, result.doubts, len(fake.bodies)) == ("126", (), 3)


@pytest.mark.parametrize(
    ("question", "settings"),
    [("Who is it?", {}), (FOUNDER, {"stages_off": "verify"}), (FOUNDER, {"agent_max_steps": 1})],
)
def test_a_guess_is_only_doubted_where_sending_it_back_cannot_help(model, solve, question, settings):
    fake = model(final("Finch"), final("changed"))
    result = solve(fake.settings(**settings), question)
    assert (result.answer, len(result.doubts), len(fake.bodies)) == ("Finch", 1, 1)


def test_the_embedded_model_is_sent_back_too(solve, monkeypatch):
    (path := Path("crews.csv")).write_text("ship,crew\nHeron,67\nPetrel,54\n")
    script = [final(980), code("final_answer(sum(row['crew'] for row in rows))")]
    bodies = []

    def chat(body, *_):
        bodies.append(body)
        return Completion(text=script[len(bodies) - 1])

    monkeypatch.setattr(embedded, "chat", chat)
    result = solve(Settings(llm_provider="embedded"), "How many are they? Count all.", path)
    assert (result.answer, result.doubts) == ("121", ())
    assert "from the attachment in code" in text_of(bodies[1])


@pytest.mark.parametrize(("objections", "answer"), [([], "Finch"), (["An old check."], "Marsh")])
def test_a_recording_from_before_these_checks_goes_as_it_went(model, solve, objections, answer):
    """Its release sent no guess back, and may have objected to what passes today."""
    fake = model(final("Finch"), final("Marsh"))
    solve(fake.settings(), FOUNDER)
    old = []
    for event in solve.events:
        if event["type"] == "evidence":
            old.append({**event, "type": "review", "answer": "Finch", "objections": objections})
        elif event["type"] != "review":
            old.append(event)
    again = solve(fake.settings(), FOUNDER, recording=Recording(old))
    assert (again.answer, len(fake.bodies)) == (answer, 2)
