"""Live code sees only today's shape of a run, whichever release stored it."""

import json
import shutil
from pathlib import Path

from agent.task import Question
from harness.resume import next_attempt
from harness.store import upgrade
from harness.store.run_folder import RunFolder
from harness.transcript import transcript

RELEASES = Path(__file__).parents[1] / "release"


def event(kind, agent="main", **fields):
    return {"task_id": "t", "attempt": 1, "agent": agent, "type": kind, **fields}


def outline(events):
    return [f"{one['agent']} {one['type']}" for one in upgrade.trace(events)]


def stored(*events):
    folder = RunFolder(Path("run"))
    folder.task_dir("t").mkdir(parents=True)
    for one in events:
        folder.add_event("t", one)
    return folder


def test_the_first_releases_events_get_every_field_and_its_files_are_not_touched():
    folder = RunFolder(Path(shutil.copytree(RELEASES / "course", "course")))
    events = [one for task in folder.tasks() for one in folder.events(task.task_id)]
    replies = [one for one in events if one["type"] == "model"]
    calls = [one for one in events if one["type"] == "tool"]
    assert replies and all({"cached_tokens", "reasoning_tokens", "wants_code"} <= set(one) for one in replies)
    assert calls and all(isinstance(one["made"], dict) for one in calls)

    folder.update_info(repeats=1)
    before = json.loads((RELEASES / "course/run.json").read_bytes())
    assert json.loads(Path("course/run.json").read_bytes()) == before | {"repeats": 1}
    for trace in Path("course").rglob("trace.jsonl"):
        assert trace.read_bytes() == (RELEASES / trace).read_bytes()


def test_a_verdict_in_prose_becomes_a_critics_reply_and_a_plan_does_not():
    events = list(RunFolder(RELEASES / "critic").events("jars"))
    plan = events[1]
    note, verdict = events[5:7]
    assert (plan["agent"], plan["wants_code"]) == ("main", False)
    assert (note["agent"], note["type"], note["value"]) == ("main", "critic", True)
    assert (verdict["agent"], verdict["wants_code"]) == ("main/critic-1", True)
    assert verdict["text"].startswith("UNSUPPORTED")


def test_critics_are_numbered_by_the_answers_that_they_saw():
    unseen = [event("step", final=True), event("review")]
    events = [*unseen]
    for _ in range(2):
        events += [event("step", final=True), event("model", wants_code=False), event("review")]
    replies = [line for line in outline(events) if line.endswith("model")]
    assert replies == ["main/critic-1 model", "main/critic-2 model"]


def test_each_critic_has_one_note_by_its_solver():
    events = [
        event("critic", "voter-1", value=True),
        event("model", "voter-2/critic-1"),
        event("model", "voter-1/critic-1"),
        event("step", "voter-2/critic-1"),
    ]
    assert outline(events) == [
        "voter-1 critic",
        "voter-2 critic",
        "voter-2/critic-1 model",
        "voter-1/critic-1 model",
        "voter-2/critic-1 step",
    ]


def test_a_small_model_note_means_true_unless_it_says_otherwise():
    events = upgrade.trace([event("small_model"), event("small_model", value=False)])
    assert [one["value"] for one in events] == [True, False]


def test_a_resume_gets_the_upgraded_events_and_the_decisions_but_no_limit():
    folder = stored(
        event("start", question="Which?", files=["a.csv"]),  # the first release recorded no hashes
        event("small_model"),
        event("step", final=True),
        event("check", value=None),
        event("model", wants_code=False),
        event("limit", reason="timeout"),
    )
    question = Question("Which?", (Path("a.csv"),), task_id="t")
    events = next_attempt(folder, None, question, {"a.csv": "1"}).interrupted
    assert [one["type"] for one in events] == ["start", "small_model", "check", "critic", "model"]
    assert events[-1]["agent"] == "main/critic-1"


def test_an_attempt_with_another_file_is_not_resumed():
    folder = stored(event("start", question="Which?", files=["a.csv"], attachments={"a.csv": "1"}))
    question = Question("Which?", (Path("a.csv"),), task_id="t")
    assert next_attempt(folder, None, question, {"a.csv": "1"}).interrupted
    assert not next_attempt(folder, None, question, {"a.csv": "2"}).interrupted


def test_a_transcript_shows_only_the_decisions_that_tell_a_reader_something():
    events = [
        event("small_model", value=True),
        event("critic", value=True),
        event("check", value=None),
        event("check", value="Give a year."),
    ]
    shown = [(passage.kind, passage.title, passage.text) for passage in transcript(events)]
    assert shown == [("note", "Small model", ""), ("problem", "The answer fails a check", "Give a year.")]


def test_a_transcript_shows_an_aside_once_with_its_question():
    events = [
        event("model", model="m", text="Not yet.", wants_code=False),
        event("aside", question="Are you close?", text="Not yet."),
    ]
    [passage] = transcript(events)
    assert (passage.title, passage.text) == ("Aside: Are you close?", "Not yet.")
