"""The number of questions at once follows the key's limits and the machine's memory."""

import threading
from pathlib import Path

import pytest

from agent import GaiaAgent
from agent.runtime import at_once
from harness.options import RunOptions
from harness.running import Run
from harness.store.run_folder import RunFolder
from tests.agent.models.asking import ask
from tests.fakes.model import completion, error, final
from tests.fakes.server import Reply

GIGABYTE = 2**30
GROQ = ["openai/gpt-oss-120b", "qwen/qwen3.8-27b", "openai/gpt-oss-20b"]
GEMINI = ["gemini-3.8-flash", "gemini-3.5-flash-lite", "gemini-3.1-flash-lite"]


@pytest.fixture(autouse=True)
def memory(monkeypatch):
    def set_memory(gigabytes):
        monkeypatch.setattr(at_once, "shared_memory", lambda: int(gigabytes * GIGABYTE))

    set_memory(64)
    return set_memory


def with_limit(text, tokens):
    return Reply(completion(text), headers={"x-ratelimit-limit-tokens": tokens})


@pytest.mark.parametrize(
    ("provider", "models", "settings", "count"),
    [
        ("openai", ["m"], {}, 20),
        ("groq", GROQ, {}, 4),
        ("google", GEMINI, {}, 8),
        ("google", GEMINI, {"google_free_key": False}, 20),
        ("openrouter", ["x:free", "y:free"], {}, 5),
    ],
)
def test_a_run_begins_at_the_pace_of_a_free_key(model, provider, models, settings, count):
    assert GaiaAgent(model("x", models=models).settings(provider).but(**settings)).prepare() == count


@pytest.mark.parametrize(("gigabytes", "count"), [(0.2, 1), (3, 6), (12, 20)])
def test_little_memory_allows_fewer(model, memory, gigabytes, count):
    memory(gigabytes)
    assert GaiaAgent(model("x").settings()).prepare() == count


@pytest.mark.parametrize(("provider", "tokens", "count"), [("openai", 8000, 4), ("groq", 250_000, 16)])
def test_a_stated_limit_replaces_the_guess(model, provider, tokens, count):
    agent = GaiaAgent(model(with_limit("fine", tokens)).settings(provider))
    ask(agent.settings, router=agent.model.router)
    assert agent.capacity_now() == count


def test_a_local_model_that_takes_over_gets_one_question_at_a_time(model):
    hosted, local = model(error("openai", 402, "No credit.")), model("fine")
    agent = GaiaAgent(hosted.settings().but(ollama_base_url=local.url))
    assert agent.prepare() == 20
    ask(agent.settings, router=agent.model.router)
    assert agent.capacity_now() == 1


def test_a_run_takes_more_questions_once_its_key_proves_roomy(model):
    first, later = threading.Barrier(4, timeout=60), threading.Barrier(6, timeout=60)

    def reply(body):
        (first if "Early" in str(body) else later).wait()
        return with_limit(final(1), 10**6)

    Path("q.csv").write_text("\n".join(["question", *(f"Early {n}?" for n in "abcd"), *"efghij"]))
    folder = RunFolder(Path("run"))
    Run(folder, RunOptions(source="q.csv")).execute(model(reply).settings("groq"))
    assert [row.prediction for row in folder.rows().values()] == ["1"] * 10
    assert not first.broken and not later.broken
