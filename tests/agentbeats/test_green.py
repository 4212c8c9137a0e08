import base64
import json
import threading
from pathlib import Path

import pytest

from agentbeats import connection
from cli import main
from harness.reports import summarize
from harness.store.run_folder import RunFolder
from tests.agentbeats.wire import (
    assess,
    old_agent,
    old_message,
    old_task,
    post,
    reason,
    send,
    state,
    until,
)
from tests.fakes.server import Reply


def tasks(*questions, answer="42"):
    return [
        {"task_id": f"t{number}", "question": text, "answer": answer} for number, text in enumerate(questions)
    ]


def column(result, name="verdict"):
    return [verdict[name] for verdict in result["verdicts"]]


def asked(call):
    return call["params"]["message"]["parts"][0]["text"]


def test_green_assesses_purple_across_two_processes(processes):
    result = assess(*processes)
    assert column(result) == ["right"] * 26 + ["failed"] * 4
    assert (result["summary"]["score"]["right"], result["summary"]["score"]["total"]) == (26, 30)
    assert result["verdicts"][0]["composite"]["score"] == 1
    assert result["summary"]["composite"] == round(26 / 30, 4)
    folder = RunFolder(Path(".runs", "green", result["run"]))
    assert summarize(folder).score.right == 26
    assert folder.rows()["arithmetic-11"].steps == 2
    assert folder.info()["settings"]["external_agent"] == result["participant"]["url"]


def test_files_are_sent_and_references_are_neither_sent_nor_returned(green, serve):
    agent = old_agent(serve, lambda _: old_message("I think so.\nFINAL ANSWER: teal"))
    content = base64.b64encode(b"some notes").decode()
    [task] = tasks("Which colour?", answer="vermilion")
    result = assess(
        green(a2a_participant_token="a-token-for-tests"),
        agent.url,
        tasks=[task | {"files": {"n.txt": content}}],
    )
    call = agent.requests[-1]
    assert call.json["params"]["message"]["parts"][1]["file"] == {
        "bytes": content,
        "mimeType": "text/plain",
        "name": "n.txt",
    }
    assert call.headers["Authorization"] == "Bearer a-token-for-tests"
    assert "vermilion" not in call.body.decode() + json.dumps(result)
    assert (column(result), column(result, "prediction")) == (["wrong"], ["teal"])


def test_a_bad_reply_fails_only_its_own_task(green, serve, monkeypatch):
    monkeypatch.setattr(connection, "MAX_REPLY_BYTES", 100_000)
    replies = {
        "page": Reply("<p>Hello</p>"),
        "error": Reply({}, 500),
        "moved": Reply(b"", 307, {"Location": "/moved"}),
        "shape": {"kind": "poem"},
        "blank": old_message(" "),
        "essay": old_message("word " * 5000),
        "flood": old_message("42" + " " * 200_000),
        "packed": Reply(b"", headers={"Content-Encoding": "gzip"}),
        "refusal": old_task("failed", "42"),
        "query": old_task("input-required", "42"),
        "text": old_message("42"),
        "data": old_message({"answer": 42}),
        "task": old_task("completed", "**42**"),
    }
    agent = old_agent(serve, lambda call: replies[asked(call)])
    result = assess(green(), agent.url, tasks=tasks(*replies))
    assert column(result) == ["failed"] * 10 + ["right"] * 3
    assert all(column(result, "error")[:10])
    assert "/moved" not in [request.path for request in agent.requests]


def test_an_assessment_with_no_answer_fails(green, serve):
    down = serve(lambda _: Reply({}, 503))
    task = send(
        green(), {"data": {"participants": {"agent": down.url}, "config": {"tasks": tasks("a", "b")}}}
    )
    assert state(task) == "failed" and "none of the 2 tasks" in reason(task) and "503" in reason(task)


def test_old_runs_are_deleted_unless_renamed(green, serve):
    urls, runs = (
        (green(a2a_kept_runs=2), old_agent(serve, lambda _: old_message("42")).url),
        Path(".runs/green"),
    )
    (runs / assess(*urls, tasks=tasks("a"))["run"]).rename(runs / "mine")
    names = [assess(*urls, tasks=tasks("a"))["run"] for _ in range(3)]
    assert {path.name for path in runs.iterdir()} == {"mine", *names[1:]}


def test_the_command_assesses_an_agent_on_a_question_file(serve, capsys):
    agent = old_agent(serve, lambda _: old_message("42"))
    Path("q.csv").write_text("id,problem,answer\na,Six sevens?,42\nb,Six sixes?,36\nc,Left out?,1")
    command = ["assess", agent.url, "--source", "q.csv", "--limit", "2", "--out", "run"]
    assert main(command) == 0 and "1 of 2" in capsys.readouterr().out
    assert main(command) == 1 and "already holds a run" in capsys.readouterr().err


def test_the_command_names_a_bad_address_and_a_silent_agent(serve, capsys):
    assert main(["assess", "nowhere"]) == 1 and "valid URL" in capsys.readouterr().err
    assert main(["assess", serve(lambda _: Reply({}, 503)).url, "--limit", "1"]) == 1
    assert "answered none" in capsys.readouterr().err


def test_a_slow_participant_is_timed_out_and_told_to_stop(green, serve):
    def respond(call):
        quick = call["method"] == "message/send" and asked(call) == "quick"
        return old_message("42") if quick else old_task("working")

    agent = old_agent(serve, respond)
    result = assess(green(), agent.url, tasks=tasks("slow", "quick"), timeout_seconds=3)
    assert column(result, "stop_reason") == ["timeout", "final"]
    assert agent.requests[-1].json["method"] == "tasks/cancel"


def test_a_task_that_is_still_working_is_polled(green, serve):
    def respond(call):
        return old_task("completed", "42") if call["method"] == "tasks/get" else old_task("working")

    assert column(assess(green(), old_agent(serve, respond).url, tasks=tasks("a"))) == ["right"]


def test_an_answer_streamed_in_chunks_is_joined(green, serve):
    ids = {"taskId": "t", "contextId": "c"}

    def chunk(text, append):
        artifact = {"artifactId": "a", "parts": old_message(text)["parts"]}
        return {"kind": "artifact-update", "artifact": artifact, "append": append, **ids}

    end = {"kind": "status-update", "status": old_task("completed", "Done.")["status"], "final": True, **ids}
    agent = old_agent(serve, lambda _: [old_task("working"), chunk("4", False), chunk("2", True), end], True)
    assert column(assess(green(), agent.url, tasks=tasks("a"))) == ["right"]


def test_cancelling_an_assessment_sends_no_more_tasks(green, serve):
    cancelled = threading.Event()

    def respond(call):
        if call["method"] == "tasks/cancel":
            cancelled.set()
        return old_task("working")

    agent, url = old_agent(serve, respond), green()
    task = send(
        url, {"data": {"participants": {"agent": agent.url}, "config": {"concurrency": 1}}}, wait=False
    )
    until(lambda: any(b"tasks/get" in request.body for request in agent.requests))
    post(url, "CancelTask", {"id": task["id"]})
    until(cancelled.is_set)
    assert sum(b"message/send" in request.body for request in agent.requests) == 1


def test_filters_and_a_seed_choose_the_same_tasks_again(green, purple):
    urls = green(), purple()
    first, again, other = (assess(*urls, levels=[2], limit=3, seed=seed) for seed in (1, 1, 2))
    assert column(first, "task_id") == column(again, "task_id") != column(other, "task_id")
    assert column(first, "level") == [2, 2, 2]


def test_practice_tasks_that_need_the_local_site_are_left_out(green, serve):
    agent = old_agent(serve, lambda _: old_message("1"))
    result = assess(green(), agent.url, task_set="practice", levels=[1], limit=2)
    assert result["left_out"][0] == "practice-first-lit"
    assert len(result["verdicts"]) == 2


def test_course_tasks_have_no_references_so_are_unscored(green, serve):
    course = serve(lambda _: [{"task_id": "c1", "question": "Which?", "Level": "1", "file_name": ""}])
    agent = old_agent(serve, lambda _: old_message("this"))
    result = assess(green(scoring_api_url=course.url), agent.url, task_set="course")
    assert (column(result), result["summary"]["score"]) == (["unscored"], None)


def test_gaia_is_read_from_the_servers_own_snapshot(green, serve, tmp_path):
    (split := tmp_path / "snapshot/2023/validation").mkdir(parents=True)
    (split / "n.txt").write_text("notes")
    rows = (
        {
            "task_id": f"g{level}",
            "Question": "Made up?",
            "Level": level,
            "Final answer": "a, b",
            "file_name": "n.txt",
        }
        for level in (1, 2)
    )
    (split / "metadata.jsonl").write_text("\n".join(map(json.dumps, rows)))
    agent = old_agent(serve, lambda _: old_message("a;b"))
    result = assess(green(gaia_dir=tmp_path / "snapshot"), agent.url, task_set="gaia", levels=[2])
    assert (column(result, "task_id"), column(result), result["summary"]["rule"]) == (
        ["g2"],
        ["right"],
        "gaia",
    )
    assert b"n.txt" in agent.requests[-1].body
    assert str(tmp_path) not in json.dumps(result)


def test_an_invalid_request_is_rejected_with_the_reason(green, serve):
    agent, url = serve(lambda _: ""), green()
    Path("private.jsonl").write_text('{"task_id": "p", "question": "Private?"}')
    configs = {
        "config.task_set": {"task_set": "private.jsonl"},
        "config.source": {"source": "private.jsonl"},
        "not a path": {"tasks": [tasks("a")[0] | {"files": {"../private.jsonl": ""}}]},
        "not both": {"tasks": tasks("a"), "task_set": "practice"},
        "same task_id": {"tasks": tasks("a") * 2},
        "practice site": {"task_set": "practice", "task_ids": ["practice-first-lit"]},
        "config.limit": {"limit": 0},
        "no task nope": {"task_ids": ["nope"]},
        "level 9": {"levels": [9]},
    }
    requests = {why: {"participants": {"a": agent.url}, "config": config} for why, config in configs.items()}
    requests |= {
        "at least 1": {"participants": {}},
        "at most 1": {"participants": {"a": agent.url, "b": agent.url}},
        "scheme": {"participants": {"a": "file:///private.jsonl"}},
        "login": {"participants": {"a": f"http://me:pw@{agent.host}"}},
    }
    for why, text in ({why: json.dumps(body) for why, body in requests.items()} | {"JSON": "Hello"}).items():
        task = send(url, text)
        assert (state(task), why in reason(task)) == ("rejected", True), task
    assert not agent.requests


@pytest.mark.parametrize(
    ("address", "allowed"),
    [
        ("127.0.0.1", True),
        ("172.18.0.3", True),
        ("::1", True),
        ("169.254.169.254", False),
        ("::ffff:169.254.169.254", False),
        ("fd00:ec2::254", False),
        ("224.0.0.1", False),
    ],
)
def test_addresses_are_classified(address, allowed):
    assert connection.may_host_an_agent(address) is allowed


@pytest.mark.parametrize(
    ("given", "advertised", "used"),
    [
        ("http://purple:9009/", "http://0.0.0.0:9009/", "http://purple:9009/"),
        ("http://purple:9009/", "https://other.example/a2a", "http://purple:9009/a2a"),
        ("http://gate:8080/agent", "http://gate:8080/agent/", "http://gate:8080/agent/"),
        ("http://gate:8080/agent", "http://purple:9009/rpc", "http://gate:8080/agent/rpc"),
    ],
)
def test_a_card_cannot_send_green_to_another_host(given, advertised, used):
    assert connection.endpoint(given, advertised) == used
