"""During a run's second try the page says so, keeps the answers in view, and lets the user submit or stop."""

import threading

import pytest

from tests.fakes.course import doubler
from tests.fakes.model import final, text_of
from tests.ui.driving import Tab

VARIABLES = {
    "SECOND_TRY": "on",
    "STAGES_OFF": "verify",
    "CONCURRENCY": "1",
    "HF_USERNAME": "me",
    "SPACE_ID": "me/agent",
}


@pytest.fixture
def held(model):
    """A model that answers two questions, and then waits for `held.go`. The first answer is wrong."""

    def second_try(body):
        fake.go.wait(300)
        return final(2) if "Colleagues" in text_of(body) else doubler(body)

    fake = model(final(3), doubler, second_try)
    fake.go = threading.Event()
    yield fake
    fake.go.set()


@pytest.fixture
def tab(held, monkeypatch):
    for name, value in (VARIABLES | held.environment()).items():
        monkeypatch.setenv(name, value)
    return Tab


def sent(api):
    return [[answer["submitted_answer"] for answer in each["answers"]] for each in api.submissions]


def test_the_first_answers_can_be_sent_and_the_better_ones_follow(course, held, tab):
    api = course(2)
    page = tab()
    page.press("Run and submit")
    page.waits_for("second try, step 1")
    assert "0 of 2 done. Stop keeps every answer." in page.sees() and "Answer: 3" in page.sees()
    page.press("Submit now"), page.press("Send these answers")
    assert "Score: 50%" in page.sees() and "Second try…" in page.sees()

    held.go.set()
    assert "Score: 100%" in page.finish() and "The second try is over: 1 agreed, 1 changed" in page.sees()
    page.press("What is double 1?")
    assert "The second try changed the answer, which was: 3" in page.sees()
    assert sent(api) == [["3", "4"], ["2", "4"]]


def test_answers_that_did_not_change_are_not_sent_twice(course, held, tab):
    api = course(2)
    held.script[0] = doubler
    page = tab()
    page.press("Run and submit")
    page.waits_for("0 of 2 done")
    page.press("Submit now")
    page.press("Send these answers")
    held.go.set()
    assert "2 agreed" in page.finish() and sent(api) == [["2", "4"]]


def test_a_stop_is_no_failure_and_sends_nothing(course, held, tab):
    api = course(2)
    page = tab()
    page.press("Run and submit")
    page.waits_for("second try, step 1")
    page.press("Stop")
    seen = page.finish()
    assert "Next: Press Submit to send the answers as they are" in seen and "2 of 2 answered" in seen
    assert not any(word in seen for word in ("Paused", "failed", "gave no answer")) and not api.submissions

    held.go.set()
    restarted = tab()
    restarted.press("Run and submit")
    assert "Score: 100%" in restarted.finish()
