"""Tool calls, the JSON format and reasoning, in every export and view."""

import io
import json
import os
import shutil
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from agent import GaiaAgent
from agent.models.actions import python_tool
from agent.models.messages import Message, Request
from agent.models.router import Router
from agent.runtime.events import Trace
from agent.runtime.limits import Limits, Spending
from agent.task import Question
from cli import main
from harness import reports
from harness.conversations import calls, conversations
from harness.integrations import genai
from harness.integrations.workers import ExecutorAgent
from harness.store import archive
from harness.store.run_folder import RunFolder
from harness.transcript import transcript
from harness.trimming import MOST_CHARS, trimmed
from tests.fakes.model import KEY, code, completion, error, python
from tests.fakes.server import Reply
from tests.fakes.strict import StrictProvider

EVERY_PROTOCOL = pytest.mark.parametrize("protocol", ["chat", "responses", "messages", "gemini"])
RUN = RunFolder(Path("run"))
STEPS = (["n = 6 * 7\nprint(n)"], ["print('elm')", "print('ash')"], ["final_answer(n)"])


@pytest.fixture
def run(serve, monkeypatch, capsys):
    """`run(protocol, *script)` answers one question into `run`, and gives the strict provider."""

    def start(protocol, *script, **variables):
        fake = StrictProvider(serve, *script)
        own = {"OPENAI_BASE_URL": fake.url, "OPENAI_API_KEY": KEY, "OPENAI_PROTOCOL": protocol}
        for name, value in (own | variables).items():
            monkeypatch.setenv(name, value)
        Path("q.csv").write_text("id,question,answer\nt0,Which is it?,42\n")
        main(["run", "--source", "q.csv", "--out", "run"])
        capsys.readouterr()
        return fake

    return start


def exported(kind, name):
    assert main(["export", "run", "--format", kind, "--out", name]) == 0
    text = Path(name).read_text("utf-8")
    return [json.loads(line) for line in text.splitlines()]


def code_of(message):
    return [json.loads(call["function"]["arguments"])["code"] for call in message["tool_calls"]]


@EVERY_PROTOCOL
def test_calls_are_one_conversation_in_every_export(run, protocol):
    run(protocol, *STEPS)
    (line,) = exported("messages", "chat.jsonl")
    _, _, first, result, second, elm, ash, last = line["messages"]
    assert line["tools"] == [python_tool()] and list(map(code_of, (first, second, last))) == list(STEPS)
    assert result == {"role": "tool", "content": "42", "tool_call_id": first["tool_calls"][0]["id"]}
    assert [elm["tool_call_id"], ash["tool_call_id"]] == [call["id"] for call in second["tool_calls"]]
    reasoning = {"chat": "Hm, signature6", "messages": "Hm."}.get(protocol)  # the others' is encrypted
    assert last.get("reasoning_content") == reasoning

    (log,) = exported("inspect", "log.json")
    (sample,) = log["samples"]
    assert sample["messages"][2]["tool_calls"][0]["arguments"] == {"code": STEPS[0][0]}
    assert sample["messages"][3] == result | {"function": "python"}
    *_, call = (event for event in sample["events"] if event["event"] == "model")
    (choice,) = call["output"]["choices"]
    assert (call["tools"][0]["name"], choice["stop_reason"]) == ("python", "tool_calls")
    if reasoning:
        assert choice["message"]["content"] == [{"type": "reasoning", "reasoning": reasoning}]

    spans = [genai.of_call(call, with_content=True) for call in calls(RUN.attempt_events("t0", 1))]
    assert "signature" not in json.dumps([line, sample, spans]).replace("Hm, signature", "")


@pytest.mark.parametrize("action_format", ["json", "text"])
def test_the_last_reply_has_the_format_of_the_others(model, solve, action_format):
    def step(source):
        text = json.dumps({"thought": "So.", "code": source}) if action_format == "json" else code(source)
        return completion(text, reasoning_content="Hm.")

    replies = [step("print(1)"), step("final_answer(1)")]
    solve(model(*replies).settings(action_format=action_format))
    (conversation,) = conversations(solve.events)
    assert conversation.messages()[2::2] == [reply["choices"][0]["message"] for reply in replies]
    assert not conversation.tools


def test_calls_to_a_users_own_tools_stay_calls(model):
    function = {"name": "weigh", "arguments": '{"fruit": "fig"}'}
    call = {"id": "id0000001", "type": "function", "function": function}
    tool = {"type": "function", "function": {"name": "weigh", "parameters": {"type": "object"}}}
    settings = model(completion(None, "tool_calls", tool_calls=[call])).settings()
    events = []
    request = Request(lambda token_budget: [Message("user", "Weigh a fig.")], tools=[tool])
    Router(settings).ask(request, Limits(settings, Spending()), Trace(settings, events.append))
    (conversation,) = conversations(events)
    assert (conversation.messages()[-1]["tool_calls"], conversation.tools) == ([call], [tool])


def test_a_change_of_model_does_not_split_a_conversation(serve, solve):
    spent = error("groq", 429, "tokens per day (TPD). Please try again in 2h3m.")
    fake = StrictProvider(serve, *STEPS[:2], spent, STEPS[2])
    solve(fake.settings("gemini", llm_model="gemini-a,gemini-b"))
    (conversation,) = conversations(solve.events)
    messages = conversation.messages()
    asked = [call["id"] for message in messages[:-1] for call in message.get("tool_calls", ())]
    assert len(asked) == 3 and asked == [one["tool_call_id"] for one in messages if one["role"] == "tool"]


def test_a_change_of_format_starts_another_conversation(model, solve):
    refused = error("openai", 400, "This model does not support tools.")
    answer = json.dumps({"thought": "", "code": "final_answer(1)"})
    solve(model(python("print(1)"), refused, answer).settings())
    with_tool, in_json = conversations(solve.events)
    assert code_of(with_tool.messages()[-1]) == ["print(1)"] and with_tool.tools and not in_json.tools
    assert [(one["content"][0], one.get("weight")) for one in in_json.messages()[2::2]] == [
        ("{", 0),
        ("{", None),
    ]


@pytest.mark.parametrize("content", [False, True])
def test_spans_have_standard_parts_and_reasoning_is_content(serve, solve, content):
    solve(StrictProvider(serve, *STEPS).settings("messages"))
    span = genai.of_call(list(calls(solve.events))[1], content)
    assert span["gen_ai.response.finish_reasons"] == ["tool_call"]
    assert (span["gaia.action_format"], span["gaia.protocol"]) == ("tool", "messages")
    assert [word in json.dumps(span) for word in ("Hm.", "elm", "gen_ai.tool.definitions")] == [content] * 3
    if not content:
        return
    call = {"type": "tool_call", "id": "call00002", "name": "python", "arguments": {"code": STEPS[0][0]}}
    assert json.loads(span["gen_ai.input.messages"])[2:] == [
        {"role": "assistant", "parts": [call]},
        {"role": "tool", "parts": [{"type": "tool_call_response", "id": "call00002", "response": "42"}]},
    ]
    (reply,) = json.loads(span["gen_ai.output.messages"])
    assert [part["type"] for part in reply["parts"]] == ["reasoning", "tool_call", "tool_call"]


READER = """
from inspect_ai.log import read_eval_log
for name in ("log.eval", "log.json"):
    sample = read_eval_log(name, resolve_attachments=True).samples[0]
    broken, *_, call = [event for event in sample.events if event.event == "model"]
    assert broken.output.message.tool_calls[0].parse_error
    for messages in (sample.messages, [*call.input, call.output.message]):
        result, last = messages[-2:]
        print(type(result).__name__, result.function, result.text, messages[-4].tool_calls[0].arguments)
        print(type(last.content[0]).__name__, last.content[0].reasoning, call.tools[0].parameters.required)
"""


@pytest.mark.heavy
def test_inspect_reads_calls_and_reasoning_as_its_own_types(run):
    broken = python("print(1)")
    broken["choices"][0]["message"]["tool_calls"][0]["function"]["arguments"] = '{"code": "pri'
    run("chat", Reply(broken), *STEPS, ACTION_FORMAT="tool")
    for name in ("log.eval", "log.json"):
        assert main(["export", "run", "--format", "inspect", "--out", name]) == 0
    uv = shutil.which("uv", path=os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]))
    command = [uv, "run", "--no-project", "--isolated", "--with", "inspect-ai", "python", "-c", READER]
    printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    expected = [
        """ChatMessageTool python ash {'code': "print('elm')"}""",
        "ContentReasoning Hm, signature6 ['code']",
    ]
    assert printed.splitlines() == expected * 4


@EVERY_PROTOCOL
def test_a_zip_resumes_on_another_machine_with_its_signatures_and_replays(run, monkeypatch, protocol):
    fake = run(protocol, *STEPS[:2], error("openai", 402, "No credit"), STEPS[2])
    with Path("run.zip").open("wb") as file:
        archive.pack(RUN, file)
    shutil.rmtree("run")
    monkeypatch.setattr("agent.runtime.signing._key", lambda: b"another machine's")
    folder = archive.unpack(Path("run.zip"), Path("elsewhere"))

    assert main(["run", "--source", "q.csv", "--out", str(folder.path)]) == 0
    assert (folder.rows()["t0"].prediction, len(fake.bodies), fake.refusals) == ("42", 4, [])
    assert fake.bodies[3] == fake.bodies[2] and "signature3" in json.dumps(fake.bodies[3])
    assert len(conversations(folder.attempt_events("t0", 2))) == 1
    assert main(["replay", str(folder.path)]) == 0 and len(fake.bodies) == 4


def claude(*thoughts, source="print(1)", signature="c2lnbmVk"):
    blocks = [{"type": "thinking", "thinking": thought, "signature": signature} for thought in thoughts]
    blocks.append({"type": "tool_use", "id": "toolu_1", "name": "python", "input": {"code": source}})
    return Reply(
        {"content": blocks, "stop_reason": "tool_use", "usage": {"input_tokens": 9, "output_tokens": 9}}
    )


@pytest.mark.parametrize(
    "reply",
    [
        claude(f"The key is {KEY}."),
        claude(KEY[:9], KEY[9:]),
        claude("Hm.", source=f"key = {KEY!r}"),
        claude("Hm.", signature=f"c2lnbmVk{KEY}"),
    ],
    ids=["in reasoning", "across two blocks", "in a call", "in a signature"],
)
def test_a_reply_that_holds_a_key_is_neither_kept_whole_nor_sent_back_altered(run, reply):
    fake = run("messages", reply, ["final_answer(42)"])
    archive.pack(RUN, packed := io.BytesIO())
    with zipfile.ZipFile(packed) as files:
        kept = b"".join(files.read(name) for name in files.namelist()).decode()
    assert RUN.rows()["t0"].correct and (len(fake.bodies), fake.refusals) == (2, [])
    for text in (kept, json.dumps(fake.bodies)):
        assert KEY[9:] not in text and "c2lnbmVk" not in text


def test_a_worker_speaks_the_runs_protocol_and_hands_back_the_signatures(serve):
    fake = StrictProvider(serve, *STEPS)
    events = []
    with ThreadPoolExecutor() as pool:
        remote = ExecutorAgent(pool, fake.settings("gemini"), GaiaAgent, capacity=1)
        assert remote.solve(Question("Which?"), on_event=events.append).answer == "42"
    first, *_ = (event for event in events if event["type"] == "model")
    assert first["original"][0]["thoughtSignature"] == "signature1" and not fake.refusals


def test_reasoning_is_shown_on_request_and_calls_as_code(run, capsys):
    run("chat", "1. Multiply.", *STEPS, STAGES_ON="plan")
    assert main(["show", "run", "t0"]) == 0
    brief = capsys.readouterr().out
    assert "final_answer(n)" in brief and "Add --full" in brief and "Hm," not in brief and "{" not in brief
    assert main(["show", "run", "t0", "--full"]) == 0
    assert capsys.readouterr().out.count("| Reasoning: Hm,") == 4
    assert reports.as_html(RUN).count("<summary>Reasoning</summary>") == 4


@pytest.mark.parametrize("action_format", ["tool", "json"])
def test_a_step_that_is_still_running_shows_as_code_and_is_small(model, solve, action_format):
    source = f"final_answer(1)  # {'long ' * 4000}"
    reply = completion(json.dumps({"thought": "So.", "code": source}), reasoning="Hm. " * 9000)
    if action_format == "tool":
        reply = python(source, thought="So.", reasoning="Hm. " * 9000)
        reply["choices"][0]["message"]["tool_calls"][0]["extra_content"] = {"signature": "s" * 50_000}
    solve(model(reply).settings(action_format=action_format))
    event = trimmed(solve.of("model")[0])
    (passage,) = transcript([event])
    assert (passage.text, passage.code[:15], passage.reasoning[:3]) == ("So.", "final_answer(1)", "Hm.")
    assert len(json.dumps(event)) < 3 * MOST_CHARS


def test_search_results_are_exported_as_the_model_saw_them(run, serve):
    hit = {"title": "Tide tables", "url": "https://example.org/tides", "content": "High water is at 42."}
    engine = serve(lambda request: {"results": [hit]})
    run("chat", ["print(web_search('tides'))"], ["final_answer(42)"], SEARXNG_URL=engine.url)
    assert main(["export", "run", "--format", "inspect", "--out", "log.json"]) == 0
    [sample] = json.loads(Path("log.json").read_text("utf-8"))["samples"]
    [search] = [event for event in sample["events"] if event.get("function") == "web_search"]
    assert "\n1. Tide tables\n" in search["result"]
