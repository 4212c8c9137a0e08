"""Reading a run, and exporting it."""

import io
import itertools
import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from cli import main
from harness import reports
from harness.conversations import Conversation, ModelCall, supporting
from harness.store import archive
from harness.store.run_folder import RunFolder
from tests.fakes.model import code, completion, final, text_of
from tests.fakes.server import Reply

OLD_RUN = Path(__file__).parents[1] / "release" / "course"
NASTY = "[bold red]x[/nope] \x1b[2J<script>:smile:"


@pytest.fixture
def run(model, monkeypatch, capsys):
    """`run(*script)` answers one question for each of `answers` into `run`, and gives the fake model."""

    def start(*script, answers=("42",), flags=(), **variables):
        fake = model(*script)
        for name, value in (fake.environment() | {"CONCURRENCY": "1"} | variables).items():
            monkeypatch.setenv(name, value)
        rows = (f"t{number},Which is it?,{answer}\n" for number, answer in enumerate(answers))
        Path("q.csv").write_text("id,question,answer\n" + "".join(rows))
        main(["run", "--source", "q.csv", "--out", "run", *flags])
        capsys.readouterr()
        return fake

    return start


def exported(*flags, folder="run"):
    assert main(["export", str(folder), "--format", "messages", "--out", "chat.jsonl", *flags]) == 0
    return [json.loads(line) for line in Path("chat.jsonl").read_text("utf-8").splitlines()]


def as_sent(messages):
    return [{"role": one["role"], "content": one["content"]} for one in messages]


def shown(capsys, *arguments):
    assert main(["show", *map(str, arguments)]) == 0
    return capsys.readouterr().out


def test_show_lists_verdicts_and_prints_steps_as_text(run, capsys, monkeypatch):
    run(code(f"print(calculate('6 * 7'), {NASTY!r})", NASTY), final("42"), answers=("42", "41"))
    header, right, wrong, _, headline = shown(capsys, "run").splitlines()
    assert header.split() == ["Task", "Verdict", "Failure", "Answer", "Reference", "Doubts"]
    assert right.split() == ["t0", "right", "42", "42"] and "1 of 2" in headline
    assert re.match(r"t1 +wrong +wrong answer +42 +41 +nothing was looked up", wrong)
    steps = shown(capsys, "run", "t0")
    assert re.search(
        r"(?s)Step 1.*print\(calc.*\ncalculate\('6 \* 7'\)\nOutput\n  42.*Step 2.*Verdict: right", steps
    )
    assert "\x1b" not in steps and steps.count("[bold red]x[/nope]") == 3
    (
        monkeypatch.setenv("FORCE_COLOR", "1"),
        monkeypatch.setenv("TERM", "xterm"),
        monkeypatch.delenv("NO_COLOR", False),
    )
    coloured = shown(capsys, "run", "t0") + shown(capsys, "run")
    assert "\x1b[32m" in coloured and "\x1b[2J" not in coloured and ":smile:" in coloured
    assert main(["show", "run", "t"]) == 1 and "2 tasks start with t" in capsys.readouterr().err
    page = reports.as_html(RunFolder(Path("run")))
    assert "<script>" not in page and '<span class="nb">print</span>' in page and "Doubts: nothing" in page


def test_show_names_sub_agents_voters_and_critics(run, capsys):
    steps = shown(capsys, OLD_RUN, "t5")
    assert re.search(r"(?s)\nStep 1.*researcher\('Find.*main/researcher-1: Step 1.*\nStep 2", steps)
    run(
        lambda body: "SUPPORTED" if "SUPPORTED" in text_of(body) else final("42"),
        STAGES_ON="vote,critic",
        VOTE_RUNS="2",
    )
    steps = shown(capsys, "run", "t0")
    voters = re.findall(r"(?m)^(voter-\d)", steps)
    assert len(list(itertools.groupby(voters))) == 2 and re.search(r"(?im)^voter-1.{1,3}critic", steps)


def test_a_tasks_folder_has_notes_for_people_and_the_zip_keeps_them(run):
    run("Multiply. ```", code("final_answer(calculate('6 * 7'))", "Easy."), STAGES_ON="plan")
    archive.pack(RunFolder(Path("run")), packed := io.BytesIO())
    task = zipfile.Path(packed, "run/tasks/t0/")
    assert "````text\nMultiply. ```\n````" in (task / "plan.md").read_text("utf-8")
    assert re.search(r"(?s)## Answer.*42.*## Last thought.*Easy\.", (task / "notes.md").read_text("utf-8"))
    evidence = json.loads((task / "evidence.json").read_text("utf-8"))
    assert (
        evidence == json.loads((task / "notes.json").read_text("utf-8"))["evidence"] == ["calculate('6 * 7')"]
    )


def test_messages_are_what_the_model_was_sent(run, capsys):
    fake = run(code("print(6 * 7)"), final("42"), answers=("42", "41"))
    first, second = exported()
    assert first["messages"] == [*fake.bodies[1]["messages"], {"role": "assistant", "content": final("42")}]
    assert (first["task_id"], second["task_id"], second["correct"]) == ("t0", "t1", False)
    assert "may not be republished" in capsys.readouterr().err
    assert exported("--correct-only") == [first]


def test_after_shortening_each_reply_is_trained_once_on_what_it_saw(run):
    steps = [code(f"print(*(f'line {{n}} of {step}' for n in range(400)), sep='\\n')") for step in range(5)]
    fake = run(*steps, final("42"), CONTEXT_TOKENS="6000")
    lines, trained = exported(), []
    for messages in (line["messages"] for line in lines):
        replies = (
            at for at, one in enumerate(messages) if one["role"] == "assistant" and one.get("weight", 1)
        )
        trained += [as_sent(messages[:at]) for at in replies]
    assert len(lines) > 1 and trained == [body["messages"] for body in fake.bodies]


def test_correct_only_leaves_out_a_voter_that_was_wrong(run, capsys):
    run(final("41"), final("42"), STAGES_ON="vote", VOTE_RUNS="2")
    lines = exported("--correct-only")
    assert [line["messages"][-1]["content"] for line in lines] == [final("42")] * 2
    assert lines[-1]["agent"] == "main/judge" and len(exported()) == 3
    assert "main/judge: Step 1" in shown(capsys, "run", "t0")


def test_correct_only_leaves_out_a_wrong_voter_that_ended_after_the_vote():
    answers = {"voter-1": "42", "voter-2": "41", "voter-3": "42"}
    events = [
        {"type": "review", "agent": name, "answer": answers[name], "objections": []} for name in answers
    ]
    found = [Conversation([ModelCall(event, [], "")]) for event in events]
    events.append({"type": "vote", "agent": "main", "groups": [["42", "42"]]})
    assert [one.agent for one in supporting(found, events, "42")] == ["voter-1", "voter-3"]


def test_an_older_run_is_rebuilt_from_its_steps(capsys):
    main_agent, sub_agent = (line for line in exported(folder=OLD_RUN) if line["task_id"] == "t5")
    assert [one["content"] for one in main_agent["messages"]] == [
        "What is double 5?",
        code("print(researcher('Find the double of 5.'))"),
        "Observation:\nIt is 10.",
        code("final_answer(10)"),
    ]
    assert sub_agent["messages"][0]["content"] == "Find the double of 5." and sub_agent["rebuilt"]
    assert "rebuilt from the steps" in capsys.readouterr().err
    before = Path("chat.jsonl").read_bytes()
    assert (
        main(["export", str(OLD_RUN), "--format", "messages", "--correct-only", "--out", "chat.jsonl"]) == 1
    )
    assert "no references" in capsys.readouterr().err and Path("chat.jsonl").read_bytes() == before


def test_repeats_corrections_and_unfinished_tasks_show_everywhere(run, capsys):
    run(final("42"), final("41"), answers=("42",), flags=("--repeats", "2"))
    assert main(["rescore", "run/repeats/2", "--task", "t0", "--right", "--reason", "Close enough"]) == 0
    RunFolder(Path("run")).update_info(repeats=3)
    capsys.readouterr()
    listed = shown(capsys, "run")
    assert re.search(r"t0 +1 +right +42.*\nt0 +2 +right \(corrected\) +41.*\nt0 +3 +not run", listed)
    assert "Partial score" in listed
    for text in (shown(capsys, "run", "t0"), reports.as_html(RunFolder(Path("run")))):
        assert "repeat 2" in text and "a correction: Close enough" in text
    assert [(line["repeat"], line["correct"]) for line in exported("--correct-only")] == [
        (1, True),
        (2, True),
    ]
    assert main(["export", "run", "--out", "all.csv"]) == 0
    assert len(Path("all.csv").read_text("utf-8").splitlines()) == 4
    assert main(["export", "run", "--format", "inspect", "--out", "log.json"]) == 0
    log = json.loads(Path("log.json").read_text("utf-8"))
    assert (log["status"], [sample["epoch"] for sample in log["samples"]]) == ("cancelled", [1, 2])


def cached(text):
    reply = completion(text)
    reply["usage"] |= {
        "prompt_tokens_details": {"cached_tokens": 60},
        "completion_tokens_details": {"reasoning_tokens": 4},
    }
    return reply


def test_both_kinds_of_inspect_log_hold_the_same(run):
    run(cached(code("print(calculate('6 * 7'))")), final("42"), answers=("42", "41"))
    assert main(["export", "run", "--format", "inspect"]) == 0
    assert main(["export", "run", "--format", "inspect", "--out", "log.json"]) == 0
    assert main(["export", "run", "--format", "inspect", "--out", "log.txt"]) == 1
    log, parts = json.loads(Path("log.json").read_text("utf-8")), zipfile.ZipFile("run/log.eval")
    assert log.pop("samples") == [json.loads(parts.read(f"samples/t{n}_epoch_1.json")) for n in (0, 1)]
    assert log == json.loads(parts.read("header.json"))
    assert log["results"]["scores"][0]["metrics"]["accuracy"]["value"] == 0.5
    usage = log["stats"]["model_usage"]["openai/fake"]
    assert (usage["input_tokens"], usage["input_tokens_cache_read"], usage["total_tokens"]) == (240, 60, 330)


READER = """
import json
from inspect_ai.log import *
for name in ("log.eval", "log.json"):
    log = read_eval_log(name, resolve_attachments=True)
    assert read_eval_log(name, header_only=True).status == "success"
    assert len(read_eval_log_sample_summaries(name)) == len(log.samples)
    assert read_eval_log_sample(name, "t1").scores["gaia"].value == "I"
    call = [event for event in log.samples[0].events if event.event == "model"][-1]
    accuracy = log.results.scores[0].metrics["accuracy"].value
    print(accuracy, log.samples[0].output.completion, repr(call.input[-1].text), len(log.samples[0].messages))
print(len(read_eval_log("old.eval").samples), len(list_eval_logs(".")))
"""


@pytest.mark.heavy
def test_inspects_own_reader_opens_the_logs(run):
    run(code("print(calculate('6 * 7'))"), final("42"), answers=("42", "41"))
    for folder, name in (("run", "log.eval"), ("run", "log.json"), (OLD_RUN, "old.eval")):
        assert main(["export", str(folder), "--format", "inspect", "--out", name]) == 0
    uv = shutil.which("uv", path=os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]))
    command = [uv, "run", "--no-project", "--isolated", "--with", "inspect-ai", "python", "-c", READER]
    printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    assert printed.splitlines() == ["0.5 42 'Observation:\\n42' 5"] * 2 + ["7 2"]


@pytest.mark.parametrize("content", [False, True])
def test_spans_follow_the_genai_conventions(run, serve, content):
    protocol = pytest.importorskip("opentelemetry.proto.collector.trace.v1.trace_service_pb2")
    from opentelemetry.semconv._incubating.attributes import gen_ai_attributes as standard

    collector = serve(lambda request: Reply())
    variables = {"OTEL_EXPORTER_OTLP_ENDPOINT": collector.url, "OTEL_CAPTURE_CONTENT": str(content)}
    run(cached(code("final_answer(calculate('6 * 7'))")), **variables)
    body = collector.requests[0].body
    spans = protocol.ExportTraceServiceRequest.FromString(body).resource_spans[0].scope_spans[0].spans
    assert [span.name for span in spans] == [
        "chat fake",
        "execute_tool calculate",
        "step",
        "invoke_agent gaia-agent",
    ]
    keys = {one.key for span in spans for holder in (span, *span.events) for one in holder.attributes}
    assert {key for key in keys if key.startswith("gen_ai.")} <= {
        v for v in vars(standard).values() if isinstance(v, str)
    }
    chat = {one.key: one.value for one in spans[0].attributes}
    assert (chat["gen_ai.provider.name"].string_value, spans[0].kind) == ("openai", spans[0].SPAN_KIND_CLIENT)
    counts = ("input_tokens", "cache_read.input_tokens", "reasoning.output_tokens")
    assert [chat[f"gen_ai.usage.{name}"].int_value for name in counts] == [100, 60, 4]
    assert ("gen_ai.input.messages" in chat, b"Which is it?" in body, b"6 * 7" in body) == (content,) * 3
