"""Many questions meet an overload together, on a clock that moves only when all of them wait."""

import math
import random
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import pytest

from agent.models import ration
from agent.models.faults import ModelError
from agent.models.gate import SCARCE_PROBE_GAP
from agent.models.messages import Message, Request
from agent.models.router import Router
from agent.runtime.events import Trace
from agent.runtime.limits import Limits, Paused, Spending, Stopped
from tests.agent.models.asking import ask
from tests.agent.models.conftest import use_clock
from tests.fakes.model import error, text_of

STRONG = ["gemini-3.8-flash", "gemini-4-hydrogen", "gemini-3.6-flash"]
LITE = "gemini-3.5-flash-lite"
OVERLOADED = error("google", 503, "This model is currently experiencing high demand.", "UNAVAILABLE")
REPLY_SECONDS = 2


class Clock:
    """Simulated time for a known number of threads. It jumps ahead when none of them has work."""

    def __init__(self):
        self.now, self.threads = 0.0, 1
        self._sleepers = {}
        self._changed = threading.Condition()

    def monotonic(self):
        return self.now

    def wait(self, seconds, until=None):
        wake = threading.Event()
        with self._changed:
            self._sleepers[wake] = (self.now + max(seconds, 0.001), until or bool)
            self._wake_someone()
        assert wake.wait(120), "the simulation is stuck"

    def end_thread(self):
        with self._changed:
            self.threads -= 1
            self._wake_someone()

    def _wake_someone(self):
        if not self._sleepers or len(self._sleepers) < self.threads:
            return
        ready = [wake for wake, (_, until) in self._sleepers.items() if until()]
        wake = ready[0] if ready else min(self._sleepers, key=self._deadline)
        if not ready:
            self.now = max(self.now, self._deadline(wake))
        del self._sleepers[wake]
        wake.set()

    def _deadline(self, wake):
        return self._sleepers[wake][0]


@dataclass
class Served:
    at: float
    model: str
    text: str
    failed: bool


class Provider:
    """Runs questions side by side. `fails(model, text, time)` says which requests get a 503."""

    def __init__(self, model, clock, fails, models, name="google"):
        self.clock, self.fails, self.served = clock, fails, []
        self.under_way, self.most_at_once = Counter(), Counter()
        self.settings = model(self.reply, models=models).settings(name)
        self.router = Router(self.settings)

    def reply(self, body):
        model, text = body["model"], text_of(body)
        served = Served(self.clock.now, model, text, self.fails(model, text, self.clock.now))
        if model in STRONG and sum(earlier.model == model for earlier in self.served) >= 20:
            return error("google", 429, "Quota exceeded: PerDay")
        self.served.append(served)
        self.under_way[model] += 1
        self.most_at_once[model] = max(self.most_at_once[model], self.under_way[model])
        self.clock.wait(0.1 if served.failed else REPLY_SECONDS)
        self.under_way[model] -= 1
        return OVERLOADED if served.failed else model

    def run(self, count, purposes=("plan", "routine", "routine", "check", "check")):
        """Return, for each question, the models that answered its requests, or the error that ended it."""
        self.clock.threads = count
        self.router.ration.expect(count)
        with ThreadPoolExecutor(count) as pool:
            return list(pool.map(lambda number: self.question(number, purposes), range(count)))

    def question(self, number, purposes):
        limits = Limits(self.settings, Spending())
        trace = Trace(self.settings, task_id=str(number))
        try:
            with self.router.ration.share(limits):
                self.clock.wait(0)  # all have their shares before the first request
                return [self.ask(f"Question {number}.", purpose, limits, trace) for purpose in purposes]
        except (ModelError, Paused) as failure:
            return failure
        finally:
            self.clock.end_thread()

    def ask(self, text, purpose, limits, trace):
        if purpose == "check" and not ration.may_use_strong(self.router.chat_routes(), purpose, limits):
            return "no critic"
        request = Request(lambda _: [Message("user", text)], purpose=purpose)
        return self.router.ask(request, limits, trace).text

    def lost(self, models):
        return sum(served.failed and served.model in models for served in self.served)

    def first_reply_after(self, moment, models):
        return min(served.at for served in self.served if served.at >= moment and served.model in models)


@pytest.fixture
def provider(model, monkeypatch):
    clock = Clock()
    use_clock(monkeypatch, clock, clock.wait)
    return lambda fails, models=(*STRONG, LITE), name="google": Provider(model, clock, fails, models, name)


@pytest.mark.parametrize("overloaded", [[*STRONG, LITE], STRONG], ids=["all", "strong"])
@pytest.mark.parametrize(("start", "end"), [(0, 45), (9, 54), (15, 75)])
def test_twenty_questions_are_all_checked_through_a_short_overload(provider, overloaded, start, end):
    google = provider(lambda model, _, now: model in overloaded and start <= now < end)
    for _plan, *steps, check, _second_check in google.run(20):
        assert steps == [LITE, LITE] and check in STRONG
    assert 1 <= google.lost(STRONG) <= 5
    assert google.first_reply_after(end, STRONG) <= end + SCARCE_PROBE_GAP + 1
    assert [google.most_at_once[model] for model in STRONG] == [1, 1, 1]


def test_plans_do_not_wait_for_a_strong_model(provider):
    google = provider(lambda model, *_: model in STRONG)
    assert google.run(8, ["plan", "unstick"]) == [[LITE, LITE]] * 8
    assert google.lost(STRONG) == 3 and google.clock.now < 10


def test_a_check_waits_only_through_a_short_outage(provider):
    google = provider(lambda model, *_: model in STRONG)
    assert google.run(8, ["check", "check"]) == [[LITE, "no critic"]] * 8
    assert google.clock.now < ration.SHORT_OUTAGE_SECONDS + 10 and google.lost(STRONG) <= 7


def test_one_strong_model_that_is_down_holds_no_check_back(provider):
    google = provider(lambda model, *_: model == STRONG[0])
    assert {check for [check] in google.run(8, ["check"])} == set(STRONG[1:])
    assert google.lost(STRONG) == 1 and google.clock.now < 5 * REPLY_SECONDS + 1


def test_one_request_probes_and_all_wake_at_its_reply(provider):
    openai = provider(lambda _model, _text, now: now < 60, ["m"], "openai")
    assert openai.run(20, ["routine"]) == [["m"]] * 20
    assert sum(served.failed and served.at > 0.5 for served in openai.served) <= 9
    probe, *others = [served.at for served in openai.served if not served.failed]
    assert probe <= 71 and others == pytest.approx([probe + REPLY_SECONDS] * 19)


@pytest.mark.parametrize("models", [["m"], ["m", "n"], [STRONG[0]], STRONG, [*STRONG, LITE]])
def test_a_question_alone_outlasts_a_minutes_overload(provider, models):
    google = provider(lambda _model, _text, now: now < 60, models)
    [[answered_by]] = google.run(1, ["plan"])
    assert answered_by in models and google.lost(STRONG) <= 5


def test_a_single_failure_keeps_every_question_on_the_same_model(provider):
    openai = provider(lambda _model, text, now: "0" in text and now < 0.5, ["m", "n"], "openai")
    assert openai.run(4, ["routine"] * 3) == [["m"] * 3] * 4


@pytest.mark.parametrize("models", [["m"], ["m", "n"]])
def test_a_request_that_always_fails_costs_only_its_own_question(provider, models):
    openai = provider(lambda _model, text, _now: "0" in text, models, "openai")
    failure, *others = openai.run(3, ["routine"] * 10)
    assert isinstance(failure, ModelError) and others == [["m"] * 10] * 2
    assert max(served.at for served in openai.served if not served.failed) < 15 * REPLY_SECONDS
    assert all(route.usable for route in openai.router.routes)


def test_a_request_that_always_fails_leaves_the_strong_models_to_the_others(provider):
    google = provider(lambda _model, text, _now: "0" in text)
    failure, *others = google.run(4)
    assert isinstance(failure, ModelError) and all(check in STRONG for *_, check, _ in others)
    assert google.lost(STRONG) <= 6 and all(route.usable for route in google.router.routes)


def test_replies_that_fail_now_and_then_cost_no_question(provider):
    chance = random.Random(1)
    openai = provider(lambda *_: chance.random() < 0.3, ["m"], "openai")
    assert openai.run(8, ["routine"] * 5) == [["m"] * 5] * 8


def test_a_long_outage_pauses_every_question_and_fails_none(provider):
    google = provider(lambda *_: True)
    assert {type(ending) for ending in google.run(20)} == {Paused}
    assert google.lost(STRONG) == 9 and google.clock.now < 400


def test_a_told_wait_is_kept(model, waits):
    assert ask(model(error("openai", 503, "Busy", headers={"Retry-After": 25}), "fine").settings()).text
    assert 15 < sum(waits) < 26


def test_a_wait_at_the_gate_can_be_stopped(model):
    settings, stop = model("fine").settings(), threading.Event()
    router = Router(settings)
    router.main().gate.close(math.inf, request=None)
    limits = Limits(settings, Spending(), stop)
    threading.Timer(0.3, stop.set).start()
    with pytest.raises(Stopped):
        router.ask(Request(lambda _: [Message("user", "Hello")]), limits, Trace(settings))
    router.main().gate.forget()
