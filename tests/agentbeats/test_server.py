import threading
from pathlib import Path

import pytest
import requests
from a2a.types import Artifact, Part
from starlette.testclient import TestClient

from agentbeats import executor, server
from agentbeats.purple import Purple
from settings import Settings, UserError
from tests.agentbeats.wire import CARD, message, post, reason, send, state, streamed, until

TOKEN = "a-token-for-tests"


class Slow:
    """A role that works until it is stopped or let go."""

    name, skill, at_once = "slow", Purple.skill, 1

    def __init__(self):
        self.begun, self.go = [], threading.Event()

    def perform(self, work):
        self.begun.append(work)
        until(lambda: self.go.is_set() or work.stop.is_set())
        if work.message.parts[0].text == "crash":
            raise ValueError("a private detail")
        return Artifact(parts=[Part(text="done")])


def test_the_card_offers_both_versions(purple):
    card = requests.get((url := purple()) + CARD).json()
    assert card["url"] == url
    assert [face["protocolVersion"] for face in card["supportedInterfaces"]] == ["1.0", "0.3"]


def test_a_call_in_the_old_version_is_streamed_to_its_end(purple):
    asked = {"role": "user", "messageId": "m", "parts": [{"kind": "text", "text": "What is 6 times 7?"}]}
    *_, artifact, end = streamed(post(purple(), "message/stream", {"message": asked}))
    assert artifact["artifact"]["parts"] == [{"kind": "text", "text": "42"}]
    assert (end["status"]["state"], end["final"]) == ("completed", True)


def test_a_token_is_demanded_of_calls_and_declared_on_the_card(purple):
    url = purple(a2a_token=TOKEN)
    card = requests.get(url + CARD).json()
    assert card["securityRequirements"] == [{"schemes": {"bearer": {}}}]
    for headers in ({}, {"Authorization": "Bearer wrong"}, {"Authorization": f"Basic {TOKEN}"}):
        assert post(url, "SendMessage", message("1 + 1"), **headers).status_code == 401
    assert not Path(".runs").exists()
    assert state(send(url, "1 + 1", Authorization=f"Bearer {TOKEN}")) == "completed"


@pytest.mark.parametrize("role", ["green", "purple"])
def test_a_web_page_cannot_call_or_read_an_open_server(role, request):
    url = request.getfixturevalue(role)()
    origins = ["https://example.org", "http://localhost:1", "null", url.rstrip("/")]
    for headers in [{"Host": "other.example"}, *({"Origin": origin} for origin in origins)]:
        assert post(url, "SendMessage", message("1 + 1"), **headers).status_code == 403
        assert post(url, "ListTasks", {}, **headers).status_code == 403
        assert requests.get(url + CARD, headers=headers).status_code == 403
    assert not Path(".runs").exists()


@pytest.mark.parametrize(
    ("listening_on", "card_url"), [("127.0.0.1", "https://gateway.example/"), ("0.0.0.0", "http://a/")]
)
def test_a_program_may_call_it_by_its_cards_name_or_on_a_network_by_any(listening_on, card_url, monkeypatch):
    monkeypatch.setattr("socket.getfqdn", lambda: "machine")
    client = TestClient(server.application(Slow(), Settings(), card_url, listening_on))
    assert client.get(f"http://gateway.example/{CARD}").status_code == 200
    assert client.post("http://gateway.example/", headers={"Origin": "http://a"}).status_code == 403


def test_a_request_over_the_limit_is_refused(purple):
    url = purple(a2a_max_request_mb=1)
    assert post(url, "SendMessage", message("1" * 2**20)).status_code == 413
    assert "too large" in requests.post(url, data=iter([b" " * 2**20, b"{}"])).text.lower()


def test_work_waits_its_turn_and_a_full_queue_rejects(host, monkeypatch):
    monkeypatch.setattr(executor, "MAX_WAITING", 1)
    url = host(role := Slow(), Settings())
    send(url, "first", wait=False)
    second = send(url, "second", wait=False)
    third = send(url, "third")
    until(lambda: role.begun)
    assert (state(third), "busy" in reason(third), len(role.begun)) == ("rejected", True, 1)
    role.go.set()
    until(lambda: state(post(url, "GetTask", {"id": second["id"]}).json()["result"]) == "completed")


def test_cancelling_stops_the_work_and_frees_its_place(host):
    url = host(role := Slow(), Settings())
    task = send(url, "first", wait=False)
    until(lambda: role.begun)
    assert state(post(url, "CancelTask", {"id": task["id"]}).json()["result"]) == "canceled"
    until(role.begun[0].stop.is_set)
    role.go.set()
    assert state(send(url, "second")) == "completed"


def test_a_crash_fails_its_task_and_tells_the_caller_no_detail(host):
    (role := Slow()).go.set()
    task = send(host(role, Settings()), "crash")
    assert (state(task), reason(task)) == ("failed", "The server failed. Its log says why.")


def test_only_recent_tasks_are_kept_and_never_their_requests(purple, monkeypatch):
    monkeypatch.setattr(server, "KEPT_TASKS", 2)
    url = purple()
    ids = [send(url, f"What is 4071 + {number}?")["id"] for number in range(4)]
    listed = post(url, "ListTasks", {})
    assert {task["id"] for task in listed.json()["result"]["tasks"]} == set(ids[2:])
    assert "4071 +" not in listed.text


def test_a_port_in_use_and_a_bad_card_address_are_explained(serve):
    port = int(serve(lambda _: "").host.split(":")[1])
    with pytest.raises(UserError, match="--port"):
        server.serve(Slow(), Settings(), "127.0.0.1", port, None)
    with pytest.raises(UserError, match="--card-url"):
        server.serve(Slow(), Settings(), "127.0.0.1", port, "purple:9009")
