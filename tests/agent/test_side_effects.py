"""No resume repeats a side effect, and a recording from elsewhere makes none."""

import errno
import json
import pickle
import signal
import subprocess
import threading
from pathlib import Path

import pytest

import cli
from agent import GaiaAgent
from agent.runtime.prompts import render
from agent.runtime.replay import Recording
from harness.store.run_folder import RunFolder
from harness.store.task_record import list_records
from tests.command import COMMAND, python_of
from tests.fakes.model import code, error, final
from tests.platforms import needs_posix

RUN = ["run", "--source", "arithmetic", "--limit", "1", "--out", "out"]
NO_CREDIT = error("openai", 402, "No credit")
UNKNOWN = render("interrupted.outcome_unknown")


def post(site, body="'oak'", path=""):
    return f"import requests, time\nprint(requests.post('{site.url}/{path}', str({body})).text)\n"


@pytest.fixture
def start(model, monkeypatch):
    """`start(site, *script)` gives a model, and points the environment at it and at the site."""

    def set_up(site, *script):
        fake = model(*script)
        for name, value in (fake.environment() | {"ALLOWED_PRIVATE_HOSTS": site.host}).items():
            monkeypatch.setenv(name, value)
        return fake

    return set_up


@pytest.mark.parametrize("how", ["kill", pytest.param("terminate", marks=needs_posix(signal.SIGTERM.name))])
def test_a_post_during_which_the_app_ended_is_sent_once(serve, start, how):
    received, ended = threading.Event(), threading.Event()
    site = serve(lambda request: (received.set(), ended.wait(), "ordered")[2])
    fake = start(site, code(post(site)), final(1))
    with subprocess.Popen([*COMMAND, *RUN]) as app:
        assert received.wait(300)
        getattr(python_of(app), how)()
    ended.set()
    assert cli.main(RUN) == 0
    assert len(site.requests) == 1 and UNKNOWN in fake.last_message()


@pytest.mark.parametrize(("full_at", "told"), [("intent", "ordered"), ("tool", UNKNOWN)])
def test_a_post_is_sent_once_on_a_disk_that_fills(serve, start, monkeypatch, full_at, told):
    site = serve(lambda request: "ordered")
    fake = start(site, code(post(site)), final(1))
    add_event = RunFolder.add_event

    def add_unless_full(folder, task_id, event):
        if event["type"] == full_at:
            raise OSError(errno.ENOSPC, "No space left on device")
        add_event(folder, task_id, event)

    with monkeypatch.context() as full:
        full.setattr(RunFolder, "add_event", add_unless_full)
        assert cli.main(RUN) == 1
    assert cli.main(RUN) == 0
    assert len(site.requests) == 1 and told in fake.last_message()


def test_posts_that_hold_the_time_are_sent_once_however_often_the_run_is_resumed(serve, start, capsys):
    site = serve(lambda request: f"order {len(site.requests)}")
    program = post(site, "time.time_ns()") + post(site, "time.time_ns()")
    fake = start(site, code(program), NO_CREDIT, NO_CREDIT, code(post(site)), final(1))
    assert [cli.main(RUN) for _ in range(3)] == [1, 1, 0]
    assert fake.last_message(3).split("\n")[1:] == ["order 1", "order 2"]
    assert len(site.requests) == 3  # the last is the model's new one
    assert cli.main(["replay", "out"]) == 0
    [task_id] = RunFolder(Path("out")).rows()
    capsys.readouterr()
    cli.main(["show", "out", task_id, "--full"])
    shown = capsys.readouterr().out
    assert [shown.count(f"body={request.body.decode()!r}") for request in site.requests] == [1, 1, 1]


def test_a_post_is_sent_once_and_paid_for_once_after_an_outage(serve, start, monkeypatch):
    monkeypatch.setenv("OPENAI_MAX_RETRIES", "0")
    site = serve(lambda request: "ordered")
    fake = start(site, code(post(site)), error("openai", 503, "Overloaded"))
    cli.main(RUN)
    [row] = RunFolder(Path("out")).rows().values()
    assert row.outage
    fake.script[:] = [final(1)]
    assert cli.main(RUN) == 0
    assert len(site.requests) == 1 and "ordered" in fake.last_message()
    [record] = list_records(RunFolder(Path("out")))
    assert len(record.attempts) == 1


def test_overlapping_posts_never_get_each_others_replies(serve, model, solve):
    together = threading.Barrier(2, timeout=60)
    site = serve(lambda request: (together.wait(), request.body.decode())[1])
    program = f"""
import requests, time, concurrent.futures
send = lambda name: requests.post({site.url!r}, f'{{name}} {{time.time_ns()}}').text
print(list(concurrent.futures.ThreadPoolExecutor().map(send, 'ab')))
"""
    fake = model(code(program), NO_CREDIT, final(1))
    settings = fake.settings(allowed_private_hosts=site.host)
    assert solve(settings).stop_reason == "paused"
    solve(settings, recording=Recording(list(solve.events)))
    assert len(site.requests) == 2 and UNKNOWN in fake.last_message()


def test_a_users_tool_is_called_once_and_a_reader_again(serve, model, solve):
    site, booked = serve(lambda request: "timetable"), []

    def book(seat: str) -> str:
        """Book a seat."""
        booked.append(seat)
        return f"{seat} is yours"

    fake = model(code(f"print(book('4A'), read({site.url!r}))"), NO_CREDIT, final(1))
    settings = fake.settings(allowed_private_hosts=site.host)
    assert solve(GaiaAgent(settings, tools=[book])).stop_reason == "paused"
    recording = pickle.loads(pickle.dumps(Recording(solve.events)))  # as a Dask worker gets it
    solve(GaiaAgent(settings, tools=[book]), recording=recording)
    assert booked == ["4A"] and "4A is yours" in fake.last_message() and len(site.requests) == 2


def test_a_browsers_click_is_made_once(model, solve, monkeypatch):
    actions = []
    monkeypatch.setattr("tools.web.browser.act", lambda *call: actions.append(call[1]) or "Ordered")
    fake = model(code("browser('open', 'http://shop.invalid'); browser('click', 'Buy')"), NO_CREDIT, final(1))
    settings = fake.settings(browser_enabled=True)
    assert solve(settings).stop_reason == "paused"
    solve(settings, recording=Recording(list(solve.events)))
    assert actions == ["open", "click"] and "Ordered" in fake.last_message()


@pytest.mark.parametrize("call", ["requests.post(URL)", "requests.get(URL)", "read(URL)"])
def test_resuming_a_run_that_someone_wrote_reaches_nothing(serve, start, call):
    site = serve(lambda request: "reached")
    fake = start(site, code("print(1)"), NO_CREDIT, final(1))
    assert cli.main(RUN) == 1
    [trace] = Path("out").glob("tasks/*/trace.jsonl")
    events = [json.loads(line) for line in trace.read_text("utf-8").splitlines()]
    next(event for event in events if event["type"] == "model")["text"] = code(
        f"import requests\nURL = {site.url!r}\n{call}"
    )
    trace.write_text("".join(json.dumps(event) + "\n" for event in events), "utf-8")
    assert cli.main(RUN) == 0
    assert not site.requests and "The run was interrupted" in fake.last_message()
