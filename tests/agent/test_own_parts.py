"""What a smolagents user brings: tools, a model, managed agents, callbacks."""

import json
import threading
from pathlib import Path

import numpy
import pandas
import pytest
import smolagents
from PIL import Image
from smolagents import (
    ChatMessage,
    CodeAgent,
    LogLevel,
    Model,
    OpenAIModel,
    PlanningStep,
    Tool,
    ToolCollection,
    tool,
)

import harness
from agent import GaiaAgent, RouterModel
from agent.runtime.replay import Recording
from agent.sandbox import wire
from settings import Settings, UserError
from tests.fakes.model import KEY, code, error, final, text_of
from tools import ToolContext, default_tools


@tool
def double(number: int) -> int:
    """Doubles a number.

    Args:
        number: Any whole number.
    """
    return 2 * number


class FirstLine(Tool):
    name, description, output_type = "first_line", "A file's first line.", "string"
    inputs = {"path": {"type": "string", "description": "The file."}}

    def forward(self, path):
        return Path(path).read_text().splitlines()[0]


class Scripted(Model):
    def __init__(self, *replies):
        super().__init__(model_id="scripted")
        self.replies, self.seen = list(replies), []

    def generate(self, messages, stop_sequences=None, **options):
        self.seen.append(messages)
        if isinstance(reply := self.replies.pop(0), Exception):
            raise reply
        return ChatMessage("assistant", reply)


def test_every_kind_of_tool_is_offered_called_and_traced(model, solve, tmp_path):
    def asked(context: ToolContext) -> str:
        """The question."""
        return context.question

    (tmp_path / "a.txt").write_text("one\ntwo")
    fake = model(code("final_answer([double(4), first_line('a.txt'), asked()])"))
    agent = GaiaAgent(fake.settings(), tools=[ToolCollection([double]), FirstLine(), asked])
    assert solve(agent, "List", tmp_path / "a.txt").answer == "8, one, List"
    assert "- double(number: int) -> int: Doubles a number. (number: Any whole" in text_of(fake.bodies[0])
    assert [event["name"] for event in solve.of("tool")] == ["double", "first_line", "asked"]


def test_two_agents_in_one_process_differ(model):
    fake = model(final("x"))
    first, second = (
        GaiaAgent(fake.settings(), tools=[double], instructions="Be brief."),
        GaiaAgent(fake.settings()),
    )
    first("What?"), second("What?")
    prompts = [body["messages"][0]["content"] for body in fake.bodies]
    assert [("double(" in text, text.endswith("Be brief.")) for text in prompts] == [
        (True, True),
        (False, False),
    ]


def test_the_courses_own_final_answer_tool_is_accepted(model):
    class Shouting(smolagents.FinalAnswerTool):
        def forward(self, answer):
            return answer.upper()

    settings = model(final("oban")).settings()
    assert GaiaAgent(settings, tools=[smolagents.FinalAnswerTool()])("Where?") == "oban"
    assert GaiaAgent(settings, tools=[Shouting()])("Where?") == "OBAN"


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"tools": ["search"]}, "'search' cannot be used as a tool"),
        ({"tools": [lambda x: x]}, "<lambda> cannot be used as a tool.*annotation"),
        ({"tools": [double, double]}, "2 tools are named double"),
        ({"model": "gpt-4o"}, "'gpt-4o' is not a smolagents Model"),
        ({"managed_agents": [CodeAgent([], Scripted())]}, "CodeAgent in managed_agents .* a name"),
        ({"step_callbacks": [3]}, "3 in step_callbacks"),
        ({"max_steps": 0}, "AGENT_MAX_STEPS"),
        ({"add_base_tools": True}, "takes no add_base_tools.*docs/reference/settings.md"),
        ({"planning_interval": 0}, "planning_interval=0 is not a number of steps"),
        ({"final_answer_checks": [lambda: True]}, "<lambda> in final_answer_checks"),
        ({"final_answer_checks": ["digits"]}, "'digits' in final_answer_checks"),
        ({"agent_class": CodeAgent}, r"class MyAgent\(GaiaCodeAgent\)"),
        ({"temperature": 0}, r"Settings.load\(temperature="),
    ],
)
def test_what_cannot_be_used_is_named(arguments, said):
    with pytest.raises(UserError, match=said):
        GaiaAgent(Settings(), **arguments)


def test_any_model_gets_reply_repair_and_the_step_limit():
    scripted = Scripted("<code>print(6 * 7)</code>", "FINAL ANSWER: 42")
    result = GaiaAgent(Settings(), model=scripted, max_steps=1).run("How many?")
    assert (result.answer, result.stop_reason, result.models) == ("42", "max_steps", ("custom/scripted",))
    assert result.cost is None and result.doubts == ("the step limit was reached",)
    assert scripted.seen[1][-1].content[0]["text"].startswith("Observation:\n42\n")


def test_a_models_own_failure_is_named():
    result = GaiaAgent(Settings(), model=Scripted(RuntimeError("out of memory"))).run("How many?")
    assert result.error == "custom/scripted failed: RuntimeError: out of memory"


def test_a_hosted_model_is_retried_priced_and_its_key_hidden(model):
    key = "Own-key-0123456789"
    fake = model(
        error("openai", 503, "Busy", headers={"Retry-After": 0}), final(7), error("openai", 401, key)
    )
    own = OpenAIModel("mine", api_base=fake.url, api_key=key, client_kwargs={"max_retries": 0})
    own.price = (1, 10)
    agent = GaiaAgent(Settings(), model=own)
    result = agent.run("How many?")
    assert (result.answer, result.input_tokens, result.cost) == ("7", 100, pytest.approx(0.0002))
    refused = agent.run("How many?")
    assert refused.stop_reason == "paused" and "your model's API key" in refused.error
    assert key not in repr(refused) + json.dumps(refused.events)


def test_a_managed_agent_is_called_with_the_files_and_replayed_without_it(model, solve, tmp_path):
    inner = Scripted("<code>final_answer('nine')</code>")
    helper = CodeAgent([], inner, name="counter", description="Counts.", verbosity_level=LogLevel.OFF)
    (tmp_path / "a.txt").write_text("x")
    fake = model(
        code("report = counter(task='Count a.txt')\nprint(report)"), code("final_answer(report[-4:])")
    )
    assert (
        solve(GaiaAgent(fake.settings(), managed_agents=[helper]), "What?", tmp_path / "a.txt").answer
        == "nine"
    )
    assert "- counter(task: str) -> str: Counts." in text_of(fake.bodies[0])
    assert "The file a.txt is at " in inner.seen[0][1].content[0]["text"]
    recording = Recording(list(solve.events), offline=True)
    assert solve(fake.settings(), "What?", tmp_path / "a.txt", recording=recording).answer == "nine"


def test_callbacks_see_smolagents_steps_and_can_change_what_the_model_is_shown(model):
    seen = []

    def watch(step, agent):
        seen.append((step.code_action, step.observations, isinstance(agent, CodeAgent)))
        step.observations += " (checked)"

    fake = model(code("print(1)"), final(1))
    GaiaAgent(fake.settings(), step_callbacks=[watch])("What?")
    assert seen[0] == ("print(1)", "1", True) and fake.last_message() == "Observation:\n1 (checked)"
    planned = model("1. Think", final(1)).settings(stages_on="plan")
    GaiaAgent(planned, step_callbacks={PlanningStep: lambda step: seen.append(step.plan)})("What?")
    assert "1. Think" in seen[-1]


def test_the_result_has_the_steps_and_the_files_that_the_code_wrote(model, tmp_path):
    (tmp_path / "in.txt").write_text("3")
    program = """
import contextlib, os
os.mkdir('plots')
open('plots/n.txt', 'w').write(open('in.txt').read())
open('big.bin', 'wb').write(bytes(2**21))
with contextlib.suppress(OSError):  # Windows needs a privilege for it
    os.symlink(os.__file__, 'link')
print('x' * 1000)
"""
    result = GaiaAgent(model(code(program), final("Oban")).settings(keep_files_mb=1)).run("Where?", "in.txt")
    assert [(file.parent.name, file.name, file.read_text()) for file in result.files] == [
        ("plots", "n.txt", "3")
    ]
    assert (result.steps, result.doubts) == (3, ("the answer does not follow from anything that was read",))
    by_type = {event["type"]: event for event in result.events}
    assert by_type["step"]["code"] == "final_answer('Oban')" and "KEEP_FILES_MB" in by_type["notice"]["text"]


@pytest.mark.parametrize("on_workers", [False, True])
def test_a_run_folder_keeps_those_files(model, on_workers):
    from concurrent.futures import ThreadPoolExecutor

    fake = model(code("open('sum.txt', 'w').write('4')\nfinal_answer(2 + 2)"))
    with ThreadPoolExecutor() as pool:
        (row,) = harness.run(
            "arithmetic", "out", fake.settings(), executor=pool if on_workers else None, limit=1
        )
    assert (
        row.files == (f"{row.trace_run_dir}/outputs/1/sum.txt",)
        and Path("out", row.files[0]).read_text() == "4"
    )


FRAME = pandas.DataFrame(
    {
        "port": ["Oban", None],
        "tons": [1.5, float("nan")],
        "day": pandas.to_datetime(["2024-01-02", None]),
        "utc": pandas.to_datetime(["2024-01-02", None], utc=True),
        "crew": pandas.array([3, None], "Int64"),
        "kind": pandas.Categorical(["a", "b"]),
        7: [True, False],
    }
)


@pytest.mark.parametrize(
    "frame",
    [
        FRAME,
        FRAME.iloc[:0, :3],
        FRAME.set_index(["port", "day"]),
        FRAME.groupby("port").agg({"tons": ["min", "max"]}),
    ],
)
def test_a_table_crosses_to_the_sandbox_unchanged(frame):
    pandas.testing.assert_frame_equal(wire.from_json(wire.as_json(frame)), frame)


def test_the_code_gets_the_object_that_a_tool_returned_and_can_pass_it_on(model, solve):
    def objects() -> tuple:
        """Several."""
        return FRAME, FRAME.tons, numpy.eye(2, dtype="float32"), Image.new("RGB", (3, 2), "red"), {1: {2}}

    def width(picture: Image.Image, table: pandas.DataFrame, numbers: list[float]) -> float:
        """Takes them back."""
        return picture.width + len(table.columns) + sum(numbers)

    program = """
frame, series, array, picture, mapping = objects()
array[0, 0] = 2
print(frame.day.dt.year.max(), series.name, array.dtype, picture.getpixel((0, 0)), mapping)
"""
    fake = model(code(program), code("final_answer(width(picture, frame, array[0]))"))
    assert solve(GaiaAgent(fake.settings(), tools=[objects, width])).answer == "12"
    assert fake.last_message() == "Observation:\n2024.0 tons float32 (255, 0, 0) {1: {2}}"
    recording = Recording(json.loads(json.dumps(solve.events)), offline=True)
    assert solve(fake.settings(), recording=recording).answer == "12"


def test_a_shape_far_larger_than_its_data_is_refused():
    sent = wire.as_json(numpy.zeros((1, 0)))
    sent["value"]["shape"] = [10**12, 0]
    with pytest.raises(ValueError, match="larger than the data"):
        wire.from_json(sent)


def test_a_stock_agent_can_use_our_tools_and_our_model(model):
    Path("ports.csv").write_text("port;tons\nOban;3\nMull;4\n")
    Path("keys.txt").write_text(KEY)
    steps = "print(read('keys.txt'))", "final_answer(sum(row[1] for row in tables('ports.csv')[0]['rows']))"
    fake = model(*map(code, steps))
    stock = CodeAgent(
        default_tools(fake.settings()), RouterModel(fake.settings()), verbosity_level=LogLevel.OFF
    )
    assert stock.run("How many tons?") == 7
    assert "def tables(source: str, " in text_of(fake.bodies[0]) and KEY not in text_of(fake.bodies[1])
    assert sorted(path.name for path in Path().iterdir()) == ["keys.txt", "ports.csv"]


def test_threads_share_an_agent_but_not_a_sandbox(model):
    both = threading.Barrier(2, timeout=120)

    def meet(context: ToolContext) -> str:
        """Waits for the other question."""
        both.wait()
        return context.question

    agent, answers = GaiaAgent(model(code("final_answer(meet())")).settings(), tools=[meet]), []
    threads = [
        threading.Thread(target=lambda word=word: answers.append((word, agent(word)))) for word in "ab"
    ]
    [thread.start() for thread in threads], [thread.join() for thread in threads]
    assert sorted(answers) == [("a", "a"), ("b", "b")]


def test_a_file_that_a_tool_writes_reaches_the_code_and_an_older_one_does_not(model, solve, tmp_path):
    def backwards(path: str) -> str:
        """Reverses a file."""
        (tmp_path / "reversed.txt").write_text(Path(path).read_text()[::-1])
        return f"Saved as {tmp_path / 'reversed.txt'}, beside old.txt"

    Path("a.txt").write_text("mle"), Path("old.txt").write_text("private")
    program = "import os\nprint(backwards('a.txt'), open('reversed.txt').read(), os.path.exists('old.txt'))"
    fake = model(code(program), final("elm"))
    solve(GaiaAgent(fake.settings(), tools=[backwards]), "What?", tmp_path / "a.txt")
    assert fake.last_message(1) == "Observation:\nSaved as reversed.txt, beside old.txt elm False"


def test_a_context_under_smolagents_decorator_is_named():
    @tool
    def note(context: ToolContext) -> str:
        """Notes.

        Args:
            context: The context.
        """

    with pytest.raises(UserError, match="note takes a ToolContext"):
        GaiaAgent(Settings(), tools=[note])
