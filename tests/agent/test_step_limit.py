"""An agent that still finds new things goes on past the usual step limit."""

import itertools

import pytest

from agent.runtime.replay import Recording
from settings import Settings
from tests.fakes.model import code, error, text_of


def finding(until=1000):
    """A model whose steps print something new, and from step `until` on only what it has seen."""
    numbers = itertools.count(1)

    def reply(body):
        if "No more steps" in text_of(body):
            return "FINAL ANSWER: 58"
        number = next(numbers)
        return code(f"print(1000 * {min(number, until)})  # {number}")

    return reply


@pytest.mark.parametrize(
    ("until", "settings", "steps"),
    [
        (2, {}, 12),
        (15, {}, 19),
        (1000, {}, 40),
        (1000, {"agent_max_steps": 12}, 12),
        (1000, {"step_ceiling": 14}, 14),
    ],
)
def test_where_it_must_answer(model, solve, until, settings, steps):
    fake = model(finding(until))
    result = solve(fake.settings(**settings))
    assert (result.answer, result.stop_reason, result.steps) == ("58", "max_steps", steps)
    assert ["one step left" in text_of(body) for body in fake.bodies].index(True) == steps - 1


def test_full_depth_allows_more():
    assert Settings(pipeline_depth="full").most_steps == 100


def test_a_long_attempt_replays_with_its_recorded_settings(model, solve):
    solve(model(finding(15)).settings())
    settings = Settings(llm_provider="embedded", **solve.events[0]["settings"])
    assert solve(settings, recording=Recording(list(solve.events), offline=True)).steps == 19


def test_the_last_quota_is_left_to_the_other_questions(model, solve):
    spent = model(error("groq", 429, "tokens per day (TPD). Please try again in 2h3m."))
    result = solve(Settings(providers={"openai": spent.provider(), "groq": model(finding()).provider()}))
    assert (result.answer, result.stop_reason, result.steps) == ("58", "budget", 12)
