"""The runner's agent over any executor. Real Dask workers are in test_kills.py."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from agent import GaiaAgent
from agent.task import Question
from harness.integrations.workers import ExecutorAgent
from tests.fakes.model import code, final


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
