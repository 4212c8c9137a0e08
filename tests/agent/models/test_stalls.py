"""No fault makes a run wait in vain, stop needlessly, or spend a day's requests on retries."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from agent.models.faults import ModelError, Refused, classify
from agent.models.router import Router
from agent.runtime.limits import Paused
from tests.agent.models.asking import ask
from tests.fakes.model import code, completion, error, final
from tests.fakes.server import Reply
from tests.platforms import needs_posix

pytestmark = pytest.mark.usefixtures("waits")
FLASH, LITE = "gemini-3.8-flash", "gemini-3.5-flash-lite"
UNAVAILABLE = error("google", 503, "The model is overloaded.", "UNAVAILABLE")
UPSTREAM = error(
    "openrouter", 429, "Provider returned error", metadata={"limit_source": "upstream_provider_shared_pool"}
)


def asked(fake):
    return [body["model"] for body in fake.bodies]


@pytest.mark.parametrize(
    ("reply", "kind", "parameter"),
    [
        (error("google", 400, "Invalid Auth key.", "INVALID_ARGUMENT"), "key", None),
        (error("hf", 503, "The model's worker not found"), "outage", None),
        (
            error("openai", 500, "Your API key not valid in this replica; the model does not exist"),
            "outage",
            None,
        ),
        (error("openai", 400, "Invalid request: please stop sending these"), "refused", None),
        (error("openai", 400, "Argument not supported on this model: stop"), "parameter", "stop"),
        (error("google", 400, 'Unknown name "reasoning": Cannot find field.'), "parameter", "reasoning"),
        (error("openrouter", 404, "No endpoints found that support image input"), "parameter", "images"),
        (error("openai", 400, "The image was filtered", "content_filter"), "refused", None),
        (error("openai", 404, "No such deployment", "DeploymentNotFound"), "retired", None),
        (
            error("google", 429, "You exceeded your quota, check your plan and billing details."),
            "minute",
            None,
        ),
    ],
)
def test_the_status_and_the_fields_come_before_the_wording(reply, kind, parameter):
    fault = classify(reply.status, {}, reply.body)
    assert (fault.kind, fault.parameter) == (kind, parameter)


@pytest.mark.parametrize(
    "failure",
    [
        Reply("<html><h1>403 Forbidden</h1></html>", 403),
        Reply(b"404 page not found", 404),
        Reply(
            {"object": "error", "message": "Expected 2 output messages (reasoning and final), but got 3."},
            400,
        ),
        Reply({"object": "error", "message": "HarmonyError: Unknown role", "code": 400}),
        error("groq", 400, "Parsing failed", "output_parse_failed", failed_generation="I wonder whether"),
    ],
)
def test_a_passing_failure_is_followed_by_the_same_model(model, failure):
    fake = model(failure, "fine")
    assert ask(fake.settings("groq"), wants_code=True).text == "fine" and len(fake.bodies) == 2


@pytest.mark.parametrize(
    ("reason", "failure", "most"),
    [
        ("content_filter: RECITATION", Refused, 2),
        ("function_call_filter: MALFORMED_FUNCTION_CALL", ModelError, 4),
        ("stop", ModelError, 6),
    ],
)
def test_no_request_is_repeated_after_an_empty_reply(model, reason, failure, most):
    fake = model(completion("", reason))
    with pytest.raises(failure):
        ask(fake.settings("google"))
    assert len(fake.bodies) == len(set(map(json.dumps, fake.bodies))) == most


def test_an_output_that_gets_replies_blocked_is_left_out(model, solve):
    def reply(body):
        if "abab" in str(body):
            return completion("", "content_filter")
        return final(4) if "provider refused" in str(body) else code("print('ab' * 2)")

    assert solve(model(reply).settings()).answer == "4"


def test_a_busy_free_model_gives_way_to_the_next_at_once(model, waits):
    first = "google/gemma-4-31b-it:free"
    fake = model(
        lambda body: UPSTREAM if body["model"] == first else "fine", models=["dear", first, "x:free"]
    )
    assert ask(fake.settings("openrouter")).text == "fine"
    assert asked(fake) == [first, "x:free"] and not waits


def test_if_every_free_model_stays_busy_the_run_pauses_soon(model, waits):
    with pytest.raises(Paused, match="overloaded"):
        ask(model(UPSTREAM, models=["x:free", "y:free"]).settings("openrouter"))
    assert sum(waits) <= 120


def test_a_spending_cap_pauses_at_once(model, waits):
    fake = model(
        error("google", 429, "Your project has exceeded its monthly spending cap."), models=[FLASH, LITE]
    )
    with pytest.raises(Paused, match="spending cap is used up"):
        ask(fake.settings("google"))
    assert len(fake.bodies) == 1 and not waits


def test_any_limit_that_waiting_does_not_cure_is_left_within_minutes(model, waits):
    with pytest.raises(Paused, match="waiting did not help"):
        ask(model(error("openai", 429, "No.")).settings())
    assert sum(waits) < 300


@pytest.mark.parametrize("headers", [{}, {"x-ratelimit-limit-tokens-minute": "9000"}])
def test_a_reply_allowance_too_large_for_the_minute_is_made_smaller(model, waits, headers):
    refusal = error("cerebras", 429, "Tokens per minute limit exceeded", "token_quota_exceeded", headers)
    fake = model(lambda body: refusal if body["max_tokens"] > 5000 else "fine")
    assert ask(fake.settings("cerebras")).text == "fine" and sum(waits) < 90


def test_the_pause_says_when_the_days_quota_returns(model):
    details = [{"violations": [{"quotaId": "RequestsPerDayPerModel"}]}, {"retryDelay": "41s"}]
    fake = model(error("google", 429, "Quota exceeded. Please retry in 4h16m41s.", details=details))
    with pytest.raises(Paused, match="a wait of 4 h 17 min"):
        ask(fake.settings("google"))


def test_a_model_with_few_requests_is_left_at_its_first_outage_and_tried_again_later(model, waits):
    fake = model(UNAVAILABLE, "fine", models=[FLASH, LITE])
    router = Router(settings := fake.settings("google"))
    for _ in range(2):
        ask(settings, router=router)
    waits.append(121)
    ask(settings, router=router)
    assert asked(fake) == [FLASH, LITE, LITE, FLASH]


def test_if_it_is_the_only_model_its_retries_are_few_and_slow(model, waits):
    fake = model(UNAVAILABLE, models=[FLASH])
    router = Router(settings := fake.settings("google"))
    for _ in range(5):
        with pytest.raises(Paused, match="each try costs"):
            ask(settings, router=router)
    assert len(fake.bodies) == router.main().today.count() == 3 and sum(waits) == pytest.approx(90, abs=20)
    assert ask(model(UNAVAILABLE, UNAVAILABLE, "fine", models=[FLASH]).settings("google")).text == "fine"


def test_a_reply_that_trickles_in_ends_at_the_time_limit(model):
    over = threading.Event()

    def trickle():
        while not over.wait(0.05):
            yield b" "

    fake = model(lambda body: Reply(trickle()))
    with ThreadPoolExecutor() as pool:
        try:
            failure = pool.submit(ask, fake.settings(model_timeout_seconds=0.5)).exception(60)
        finally:
            over.set()
    assert "MODEL_TIMEOUT_SECONDS" in str(failure)


@needs_posix("SIGSTOP")
def test_a_suspended_process_goes_on_with_its_question(model):
    """The child's clock jumps an hour while it is stopped, as it does when a laptop's lid was shut."""
    program = (
        "import pathlib, time; real = time.monotonic\n"
        "time.monotonic = lambda: real() + 3600 * pathlib.Path('woken').exists()\n"
        "from agent import GaiaAgent\nresult = GaiaAgent().run('What is it?'); print(result.stop_reason, result.answer)"
    )

    def suspend(body):
        child.send_signal(signal.SIGSTOP)
        Path("woken").touch()
        child.send_signal(signal.SIGCONT)
        time.sleep(0.2)
        return code("print(6 * 7)")

    fake = model(code("print(1)"), suspend, lambda body: final(42 if "42" in str(body) else "guess"))
    environment = os.environ | fake.environment() | {"PYTHONPATH": str(Path(__file__).parents[3])}
    child = subprocess.Popen(
        [sys.executable, "-c", program], env=environment, stdout=subprocess.PIPE, text=True
    )
    assert child.communicate(timeout=240)[0].split() == ["final", "42"]
