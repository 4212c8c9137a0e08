"""The runner's agent over any executor. Real Dask workers are in test_kills.py."""

import pickle
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from agent import GaiaAgent
from agent.task import Question
from harness.integrations.workers import ExecutorAgent
from harness.solvers import open_agent
from settings import Settings
from tests.fakes.model import KEY, code, final


def solve(settings, question, stop=None):
    events = []
    with ThreadPoolExecutor() as pool:
        remote = ExecutorAgent(pool, settings, GaiaAgent, capacity=1, new_flag=threading.Event)
        return remote.solve(question, on_event=events.append, stop=stop), events


@pytest.mark.parametrize("keys", ["own", "shared"])
def test_whose_keys_the_workers_use(model, monkeypatch, tmp_path, keys):
    fakes = {
        name: model(code(f"final_answer('{name} ' + open('a.txt').read())")) for name in ("own", "shared")
    }
    for name, value in fakes["own"].environment().items():
        monkeypatch.setenv(name, value)
    (tmp_path / "a.txt").write_text("file")
    result, events = solve(
        fakes["shared"].settings(worker_keys=keys), Question("Who?", (tmp_path / "a.txt",))
    )
    assert result.answer == f"{keys} file" and events[-1]["type"] == "answer"


def test_a_stopped_worker_hands_back_its_trace(model):
    stop, over = threading.Event(), threading.Event()
    fake = model(code("print(1)"), lambda body: (stop.set(), over.wait(30), final("late"))[2])
    result, events = solve(fake.settings(worker_keys="shared"), Question("Who?"), stop)
    over.set()
    assert result.stop_reason == "stopped" and "model" in [event["type"] for event in events]


def test_workers_use_the_runs_model_prices_and_settings_with_their_own_key(model, monkeypatch):
    fake, other = model(final("yes"), models=("small", "large")), model(final("no"))
    workers_own = {"GROQ_API_KEY": KEY, "GROQ_BASE_URL": fake.url, "GROQ_MODEL": "small", "GROQ_PRICE": "0,0"}
    for name, value in (workers_own | other.environment() | {"QUESTION_TOKEN_BUDGET": "1"}).items():
        monkeypatch.setenv(name, value)
    run = Settings(groq_model="large", groq_price=(1000, 2000), groq_api_key="the-key-of-the-run")
    result, _ = solve(run, Question("Who?"))
    assert (result.answer, result.stop_reason, result.models) == ("yes", "final", ("groq/large",))
    assert result.cost == pytest.approx(0.12)
    assert fake.server.requests[-1].headers["Authorization"] == f"Bearer {KEY}"


def test_a_keyless_server_of_the_run_is_used_and_no_key_is_sent(model):
    fake, sent = model(final("yes")), []

    class Pool(ThreadPoolExecutor):
        def submit(self, function, *arguments):
            sent.append(pickle.dumps(arguments))
            return super().submit(function, *arguments)

    login = "http://me:a-long-password@127.0.0.1:1/v1"
    run = fake.settings(hf_token="hf_0123456789", groq_base_url=login)
    with Pool() as pool:
        assert ExecutorAgent(pool, run, GaiaAgent, capacity=1).solve(Question("Who?")).answer == "yes"
    assert not any(secret.encode() in sent[0] for secret in (KEY, "hf_0123456789", "a-long-password"))


def test_a_workers_key_goes_to_no_address_that_only_the_run_names(model, monkeypatch):
    fake, made = model(final("yes")), []
    for name in ("OPENAI_API_KEY", "TAVILY_API_KEY"):
        monkeypatch.setenv(name, KEY)
    run = fake.settings(tavily_url=fake.url)
    assert "set OPENAI_BASE_URL" in solve(run, Question("Who?"))[0].error and not fake.server.requests
    monkeypatch.setenv("OPENAI_BASE_URL", fake.url)
    with ThreadPoolExecutor() as pool:
        ExecutorAgent(pool, run, lambda own: made.append(own) or GaiaAgent(own), capacity=1).prepare()
    assert made[0].tavily_api_key and made[0].tavily_url != fake.url


def test_someone_elses_agent_gets_earlier_answers_and_reports_its_tokens():
    Path("theirs.py").write_text(
        "def answer(question, earlier):\n"
        "    return dict(answer=earlier[0], input_tokens=9, cached_tokens=7, reasoning_tokens=3)"
    )
    with open_agent(Settings(external_agent="theirs:answer")) as agent:
        result = agent.solve(Question("Who?", earlier=("Ada",)))
    assert (result.answer, result.usage.cached_tokens, result.usage.reasoning_tokens) == ("Ada", 7, 3)
