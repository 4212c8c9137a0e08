"""What a run records of an agent whose loop the user has changed."""

import functools

import pytest

from agent import GaiaAgent, GaiaCodeAgent
from harness.provenance import hashes_of
from harness.store.starts import differing_parts
from settings import Settings


class OwnLoop(GaiaCodeAgent):
    pass


def is_short(final_answer, memory, agent, max_chars=20):
    return len(final_answer) <= max_chars


class IsNumber:
    def __call__(self, final_answer, memory, agent):
        return final_answer.isdigit()


def hashes(**arguments):
    return hashes_of(GaiaAgent(Settings(), **arguments))


def test_the_defaults_are_not_recorded():
    recorded = hashes(agent_class=GaiaCodeAgent, planning_interval=None, final_answer_checks=[])
    assert not {"agent_class", "planning_interval", "final_answer_checks"} & set(recorded["code"])


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("agent_class", None, OwnLoop),
        ("planning_interval", None, 2),
        ("planning_interval", 2, 3),
        ("final_answer_checks", [], [is_short]),
        ("final_answer_checks", [is_short], [IsNumber()]),
    ],
)
def test_a_change_to_the_loop_is_named(name, before, after):
    versions = [hashes(**{name: before}), hashes(**{name: after})]
    assert differing_parts(versions) == {"code": [name]}


def test_checks_that_are_made_anew_have_the_same_hash():
    first = [IsNumber(), functools.partial(is_short, max_chars=5)]
    second = [IsNumber(), functools.partial(is_short, max_chars=5)]
    assert hashes(final_answer_checks=first) == hashes(final_answer_checks=second)
