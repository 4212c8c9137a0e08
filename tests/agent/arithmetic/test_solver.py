import json
import threading
from decimal import Decimal

import pytest

from agent import GaiaAgent
from agent.arithmetic import solver
from agent.task import Question
from harness import load_tasks
from settings import Settings

RULES = Settings(solver="arithmetic")


def solve(problem, settings=RULES, *files, **options):
    events = []
    return GaiaAgent(settings).solve(Question(problem, files), on_event=events.append, **options), events


def plan(*expressions):
    return json.dumps({"steps": [{"expression": expression} for expression in expressions]})


def test_the_sample_is_answered_rightly_or_declined():
    tasks = [task.raw for task in load_tasks("arithmetic")]
    answers = [solve(task["question"])[0].answer for task in tasks]
    assert answers == [task["answer"] for task in tasks[:26]] + [""] * 4


def test_every_phase_is_an_event():
    result, events = solve("First add 2 and 3, then double it.")
    assert [event["type"] for event in events] == ["start", "plan", *["tool", "verify", "step"] * 2, "answer"]
    assert result.plan == "s1 = 2 + 3\ns2 = s1 * 2"
    assert (result.steps, result.tool_calls, result.input_tokens, result.models) == (2, 2, 0, ())


def test_a_step_spoiled_by_rounding_is_retried_with_fractions():
    result, events = solve("Divide 1 by 3, then multiply by 3.")
    assert [event["passed"] for event in events if event["type"] == "verify"] == [True, False, True]
    assert result.answer == "1"


def test_a_wrong_calculator_gives_no_answer_and_no_next_step(monkeypatch):
    monkeypatch.setattr(solver, "evaluate", lambda expression: Decimal(6))
    result, _ = solve("Add 2 and 3, then double it.")
    assert (result.answer, result.steps, result.tool_calls) == ("", 0, 2)
    assert "disagree" in result.error


def test_an_attachment_is_not_ignored(tmp_path):
    (file := tmp_path / "rules.txt").write_text("Plus means minus.")
    assert "attachments" in solve("What is 2 plus 2?", RULES, file)[0].error


def test_it_can_be_stopped():
    (stop := threading.Event()).set()
    assert solve("What is 2 plus 2?", stop=stop)[0].stop_reason == "stopped"


@pytest.mark.parametrize(
    ("steps", "answer"),
    [(["130 / 48", "ceil(s1)"], "3"), (["floor(-7 / 2)"], "-4"), (["1 / 3", "floor(s1 * 3)"], "1")],
)
def test_a_plan_can_round_up_or_down(model, steps, answer):
    settings = model(plan(*steps)).settings(solver="model-planner")
    assert solve("How many coaches?", settings)[0].answer == answer


def test_a_model_plans_and_the_calculator_answers(model):
    fake = model(f"Here it is:\n```json\n{plan('3 * 8', 's1 / 4')}\n```")
    result, _ = solve("Three painters need 8 days. And four?", fake.settings(solver="model-planner"))
    assert (result.answer, result.tool_calls, result.input_tokens) == ("6", 2, 100)
    assert len(result.models) == 1


@pytest.mark.parametrize(
    ("reply", "fault"),
    [
        ("It is 6.", "JSON"),
        ("{}", "no steps"),
        (plan("s2 + 1"), "s2 is not an earlier result"),
        (plan("1 / 0"), "divides by zero"),
        (plan("2 +"), "well-formed"),
        (plan("len('abc')"), "plain numbers"),
        (plan("1e999999999"), "plain numbers"),
    ],
)
def test_a_model_is_told_what_was_wrong_with_its_plan(model, reply, fault):
    fake = model(reply, plan("2 * 3"))
    assert solve("Twice three?", fake.settings(solver="model-planner"))[0].answer == "6"
    assert fault in fake.last_message()


def test_a_models_plans_are_bounded(model):
    fake = model("No idea.")
    assert solve("Twice three?", fake.settings(solver="model-planner"))[0].stop_reason == "no_answer"
    assert len(fake.bodies) == solver.MODEL_PLANS


def test_a_model_can_decline(model):
    fake = model('{"decline": "No price is given."}')
    result, _ = solve("What do 3 pens cost?", fake.settings(solver="model-planner"))
    assert (result.error, len(fake.bodies)) == ("The solver declines: No price is given.", 1)
