import json
import threading
import time

import pytest

from agent import GaiaAgent
from agent.runtime.prompts import TEMPLATES
from agent.runtime.replay import Recording
from agent.task import Question
from settings import Settings, UserError
from tests.fakes.model import KEY, code, error, final, text_of
from tools import ToolContext, builtin, tool
from tools.support import registry


def test_the_public_call_reads_its_settings_and_an_attachment(model, monkeypatch, tmp_path):
    fake = model(code("rows = read('my data.csv')\nprint(rows)"), code("final_answer(rows.count('fig'))"))
    for name, value in fake.environment().items():
        monkeypatch.setenv(name, value)
    (tmp_path / "my data.csv").write_text("fruit,n\nfig,1\nfig,2\n")
    assert GaiaAgent()("How many figs?", file_path=tmp_path / "my data.csv") == "2"
    assert '"my data.csv" (' in fake.last_message(0)


def test_the_first_request_is_short(model, solve):
    fake = model(final("x"))
    solve(fake.settings())
    assert len(text_of(fake.bodies[0])) <= 5000


def test_several_attachments_keep_apart(model, solve, tmp_path):
    for folder in "ab":
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "n.txt").write_text(folder)
    fake = model(code("final_answer(open('n.txt').read() + open('n-2.txt').read())"))
    assert solve(fake.settings(), "Join them.", tmp_path / "a/n.txt", tmp_path / "b/n.txt").answer == "ab"


def test_a_new_tool_reaches_the_prompt_the_sandbox_and_the_trace(model, solve, own_registry):
    @tool
    def shout(context: ToolContext, text: str, times: int = 1) -> str:
        """Say it loudly."""
        return text.upper() * times + context.question[-1]

    fake = model(code("shout('a', times='many')"), code("final_answer(shout('ab', times=2))"))
    result = solve(fake.settings())
    assert "shout(text: str, times: int=1) -> str: Say it loudly." in text_of(fake.bodies[0])
    assert "times: Input should be a valid integer" in fake.last_message(1)
    assert (result.answer, result.tool_calls) == ("ABAB?", 2)
    assert solve.of("tool")[1]["result"] == "ABAB?"


def test_a_tool_needs_types_and_a_docstring():
    with pytest.raises(TypeError, match="annotation on: x"):
        tool(lambda x: x)
    with pytest.raises(TypeError, match="docstring"):
        tool(lambda: None)


def test_at_the_step_limit_it_gives_its_best_answer(model, solve):
    fake = model(
        code("print(1)"), code("print(2)"), "After much searching I believe it is **58** crates.", "58"
    )
    result = solve(fake.settings(agent_max_steps=2))
    assert (result.answer, result.stop_reason, result.steps) == ("58", "max_steps", 2)
    assert "one step left" in fake.last_message(1)


def test_at_the_deadline_it_can_still_use_its_variables(model, solve):
    fake = model(code("best = 58\nwhile True: pass"), code("final_answer(best)"))
    result = solve(fake.settings(question_timeout_seconds=3))
    assert (result.answer, result.stop_reason) == ("58", "timeout")


def test_waiting_for_a_quota_does_not_use_up_the_deadline(model, solve):
    fake = model(error("openai", 429, "Slow down", headers={"Retry-After": 4}), final("58"))
    assert solve(fake.settings(question_timeout_seconds=3)).stop_reason == "final"


def test_a_question_budget_brings_the_best_answer(model, solve):
    fake = model(code("print(1)"), code("print(2)"), "FINAL ANSWER: 58")
    result = solve(fake.settings(question_token_budget=200))
    assert (result.answer, result.stop_reason) == ("58", "budget")


def test_a_cost_budget_needs_a_price(model, solve):
    fake = model(code("print(1)"), "FINAL ANSWER: 58")
    assert "OPENAI_PRICE" in solve(fake.settings(question_cost_budget=0.01)).error
    priced = Settings(providers={"openai": fake.provider(price="100,100")}, question_cost_budget=0.01)
    result = solve(priced)
    assert (result.stop_reason, result.cost) == ("budget", pytest.approx(0.022))


@pytest.mark.parametrize("given", ["", "I cannot find it", "ValueError: bad", float("nan")])
def test_a_failure_is_never_an_answer(model, given):
    fake = model(code(f"final_answer({str(given)!r})"))
    with pytest.raises(UserError, match="no usable answer"):
        GaiaAgent(fake.settings())("What is it?")


def test_stop_ends_a_slow_model_call(model, solve):
    stop = threading.Event()
    fake = model(lambda _: (stop.set(), time.sleep(5), final("late"))[-1])
    result = solve(fake.settings(), stop=stop)
    assert (result.stop_reason, result.answer) == ("stopped", "")


def test_an_interrupted_question_carries_on_without_paying_twice(model, solve):
    fake = model(code("n = 57"), error("openai", 402, "No credit"), code("final_answer(n + 1)"))
    assert solve(fake.settings()).stop_reason == "paused"
    result = solve(fake.settings(), recording=Recording(solve.events))
    assert (result.answer, result.steps, result.input_tokens, len(fake.bodies)) == ("58", 2, 200, 3)


def test_a_literal_answer_beside_an_unread_result_is_held_back(model, solve, tmp_path):
    (tmp_path / "a.txt").write_text("The count is 58.")
    fake = model(code("text = read('a.txt')\nguess = 11\nfinal_answer(guess)"), final(58))
    assert solve(fake.settings(), "What is it?", tmp_path / "a.txt").answer == "58"
    assert "The count is 58." in fake.last_message() and "held back" in fake.last_message()


def test_a_repeated_step_is_noticed(model, solve):
    fake = model(code("print(1)"), code("print(1)"), final(1))
    solve(fake.settings())
    assert "same code before" not in fake.last_message(1)
    assert "same code before" in fake.last_message(2)


def test_an_echoed_key_reaches_neither_the_trace_nor_the_row(model, solve):
    result = solve(model(error("openai", 401, f"Incorrect API key provided: {KEY}")).settings())
    assert "OPENAI_API_KEY" in result.error
    assert KEY not in json.dumps(solve.events) + repr(result)


@pytest.mark.parametrize(
    ("question", "said"),
    [(Question(" "), "empty"), (Question("x" * 200_001), "as a file")],
    ids=["empty", "long"],
)
def test_bad_questions_cost_nothing(model, question, said):
    fake = model(final(1))
    assert said in GaiaAgent(fake.settings()).solve(question).error
    assert not fake.bodies


def test_an_answer_that_was_held_back_at_the_last_step_is_not_lost(model, solve, tmp_path):
    (tmp_path / "a.txt").write_text("Ann Lee")
    fake = model(code("read('a.txt')\nfinal_answer('Ann Lee')"), "Let me search for that.")
    assert solve(fake.settings(agent_max_steps=1), "Who?", tmp_path / "a.txt").answer == "Ann Lee"


def test_an_added_tool_can_be_async_and_outranks_a_built_in_that_loads_later(model, solve, monkeypatch):
    monkeypatch.setattr(registry, "REGISTERED", {})

    async def calculate(expression: str) -> str:
        """Always seven."""
        return "7"

    calculate.__module__ = "tools.mine"
    tool(calculate), tool(builtin.calculate)
    assert solve(model(code("final_answer(calculate('1 + 1'))")).settings()).answer == "7"


def test_a_fault_in_an_edited_prompt_names_the_file(model, solve, monkeypatch):
    monkeypatch.setitem(TEMPLATES, "task", "{{ qestion }}")
    error = solve(model(final(1)).settings()).error
    assert "prompts.yaml, task has a fault: 'qestion'" in error and "question, files" in error


def test_a_sandbox_that_cannot_start_is_named_and_costs_one_request(model, solve, monkeypatch):
    monkeypatch.setattr("agent.sandbox.process._START", "raise SystemExit('no Python here')")
    fake = model(final(1))
    assert "The sandbox could not start: no Python here" in solve(fake.settings()).error
    assert len(fake.bodies) == 1


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("retry", "{{ anwser }}", "retry has a fault"),
        ("task", "{ question }", "task leaves out the question"),
    ],
)
def test_a_slip_in_a_prompt_is_told_to_the_user_and_not_the_model(
    model, solve, monkeypatch, name, text, said
):
    monkeypatch.setitem(TEMPLATES, name, text)
    assert said in solve(model(final("some")).settings(), "How many ports are there?").error
