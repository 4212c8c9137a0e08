"""examples/ladder.yaml, and sweeps of named runs: each rung differs, and the table says how it went."""

import csv
import json
import shutil
import threading
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from agent.runtime.attempt import Attempt
from agent.runtime.call_gate import CallGate
from cli import main
from harness.reports.compare import compare
from harness.store.run_folder import RunFolder
from harness.sweep_file import read_sweep
from settings import Settings
from tests.agent.test_small_model import play  # noqa: F401
from tests.command import ROOT
from tests.fakes.model import code, final, text_of
from tests.harness.test_studies import printed, script  # noqa: F401

# ruff: noqa: F811

LADDER = str(ROOT / "examples" / "ladder.yaml")
RUNGS = ["v0-baseline", "v1-compression", "v2-planning", "v3-critic", "v4-parallel", "v5-subagents"]
FILLER = "Nothing happened on day"


def student(body):
    """Play a model that uses whatever its request offers, and nothing else."""
    text = text_of(body)
    if "Plan how to solve" in text:
        return "1. Read the logs."
    if "You are the critic" in text:
        return final("SUPPORTED")
    if "You are the file analyst" in text:
        return final("It is Oban.")
    steps = [code("print(read(['a.txt', 'b.txt']))"), code("print('Thinking of Oban.')"), final("Oban")]
    if "file_analyst(" in text_of({"messages": body["messages"][:1]}):
        steps[1] = code("print(file_analyst('Which port?'))")
    return steps[text.count("Next step.")]


def table(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return {line["run"]: line for line in csv.DictReader(file)}


def test_each_rung_adds_its_mechanism_and_no_other_in_a_large_window(model, monkeypatch):
    fake = model(student, approves_form=True)
    for name, value in fake.environment().items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("OPENAI_CONTEXT_LENGTH", "400000")
    monkeypatch.setenv("STAGES_OFF", "subagents")  # the file must outrank it in every rung
    log = "".join(f"{FILLER} {day}.\n\n" for day in range(100))
    Path("a.txt").write_text(f"{log}The port is Oban.\n")
    Path("b.txt").write_text(log)
    task = {"id": "q", "question": "Which port?", "answer": "Oban", "files": ["a.txt", "b.txt"]}
    Path("q.jsonl").write_text(json.dumps(task))
    assert main(["sweep", LADDER, "--source", "q.jsonl", "--out", "s"]) == 0

    first_requests = [body for body in fake.bodies if "Next step." not in text_of(body)]
    last_requests = [text_of(body) for body in fake.bodies if text_of(body).count("Next step.") == 2]
    last_requests = [text for text in last_requests if "You are the critic" not in text]
    assert len(set(last_requests)) == len(RUNGS) - 1  # the critic adds a request, and changes none
    assert sum("You are the critic" in text_of(body) for body in fake.bodies) == 3
    assert sum("Plan how to solve" in text_of(body) for body in first_requests) == 4

    def rungs_with(is_there):
        return [number for number, text in enumerate(last_requests) if is_there(text)]

    assert rungs_with(lambda text: text.count(FILLER) < 50) == [1, 2, 3, 4, 5]
    assert rungs_with(lambda text: "The port is Oban" in text) == [0, 1, 2, 3, 4, 5]
    assert rungs_with(lambda text: "1. Read the logs." in text) == [2, 3, 4, 5]
    assert rungs_with(lambda text: "one thing at a time" not in text) == [4, 5]
    assert rungs_with(lambda text: "It is Oban." in text) == [5]

    added = ["compress", "plan", "critic", "parallel", "subagents"]
    for number, rung in enumerate(RUNGS):
        assert RunFolder(Path("s", rung)).rows()["q"].stages_used == tuple(sorted(added[:number]))
    assert main(["export", "s", "--out", "table.csv"]) == 0
    lines = table("table.csv")
    assert lines["v2-planning"]["stages_used"] == "compress 1, plan 1"
    assert not any("never used" in line["notes"] for line in lines.values())

    requests_of_the_sweep = len(fake.bodies)
    assert main(["run", "--like", "s/v4-parallel", "--out", "again"]) == 0
    again = [text_of(body) for body in fake.bodies[requests_of_the_sweep:]]
    assert last_requests[4] in again
    assert compare(RunFolder(Path("s/v4-parallel")), RunFolder(Path("again"))).settings == {}


def test_the_embedded_models_short_outputs_are_compressed_too(play, solve, monkeypatch):
    monkeypatch.setenv("LLM_PROVIDER", "embedded")
    page = code("print(*(f'Nothing happened on day {day}.' for day in range(24)), sep='\\n')")
    bodies = play(page, code("print('Oban')"), final("Oban"))
    solve(read_sweep(Path(LADDER)).runs["v1-compression"])
    assert text_of(bodies[2]).count(FILLER) < text_of(bodies[1]).count(FILLER)
    assert len(solve.of("compress")) == 1


@pytest.mark.parametrize("stages_off", ["", "parallel"])
def test_a_tools_calls_overlap_only_with_the_stage_parallel(make_context, stages_off):
    context = make_context(stages_off=stages_off)
    threads = context.map(lambda _: threading.current_thread(), ["a", "b"])
    assert (threading.current_thread() in threads) == bool(stages_off)
    assert bool(context.note.events) == (not stages_off)


@pytest.mark.parametrize("stages_off", ["", "parallel"])
def test_the_codes_own_threads_take_turns_without_the_stage_parallel(stages_off):
    gate = CallGate(Attempt.untraced(Settings(stages_off=stages_off)))
    has_passed = threading.Event()

    def second_call():
        with gate.passing():
            has_passed.set()

    with gate.passing():
        threading.Thread(target=second_call).start()
        assert has_passed.wait(0.05 if stages_off else 60) == (not stages_off)
    assert has_passed.wait(60)


def write_sweep(runs, top=""):
    Path("s.yaml").write_text(f"source: q.csv\nout: s\n{top}\nruns:\n{runs}\n", "utf-8")


def test_the_table_has_each_figure_and_says_what_was_never_used(script, printed):
    script.answers.update(a=["no", "yes"], b=["", "yes"])
    write_sweep("  plain:\n  planned: {stages_on: [plan]}")
    said = printed("sweep", "s.yaml")
    assert "#2: The stage plan was on, but was never used" in said
    assert "+66.7" in said and "wrong answer 1, no answer 1" in said

    assert main(["export", "s", "--format", "csv", "--out", "t.csv"]) == 0
    plain, planned = table("t.csv").values()
    compared = compare(RunFolder(Path("s/plain")), RunFolder(Path("s/planned")))
    interval = (float(planned["difference_low"]), float(planned["difference_high"]))
    assert interval == pytest.approx(compared.interval, abs=1e-6)
    assert (plain["score"], plain["difference"], planned["difference"]) == ("0.333333", "", "0.666667")
    assert (plain["failed_no_answer"], planned["failed_no_answer"]) == ("1", "0")
    amounts = ("input_tokens", "output_tokens", "tool_calls", "cost")
    assert [float(planned[f"{amount}_per_task"]) for amount in amounts] == [100, 10, 0, 1]

    main(["rescore", "s/plain", "--task", "a", "--right", "--reason", "It is close."])
    assert printed("export", "s").strip() == str(Path("s/sweep.md"))
    assert "| +33.3 |" in Path("s/sweep.md").read_text("utf-8")


def test_a_runs_name_stays_text_everywhere(script, printed):
    names = ["=1+1", "a|b <b>*c*</b> [d](e) _f_", "../up", "NUL", "nul", "基线"]
    write_sweep("\n".join(f"  {json.dumps(name)}: {{max_steps: {n}}}" for n, name in enumerate(names, 1)))
    assert main(["sweep", "s.yaml", "--limit", "1"]) == 0
    assert len(list(Path("s").glob("*/run.json"))) == len(names)
    assert main(["export", "s", "--out", "t.csv"]) == main(["export", "s", "--out", "t.md"]) == 0
    assert list(table("t.csv")) == ["'=1+1", *names[1:]]
    html = MarkdownIt("commonmark").enable("table").render(Path("t.md").read_text("utf-8"))
    assert "<td>a|b &lt;b&gt;*c*&lt;/b&gt; [d](e) _f_</td>" in html
    assert "<b>" not in Path("s/sweep.html").read_text("utf-8")

    assert "would be lost" in printed("export", "s", "--format", "csv", "--out", "s/sweep.json")
    assert "one of its runs" in printed("export", "s", "--format", "jsonl")
    Path("s/sweep.json").write_text('{"runs": [{"label": "x", "folder": "../s"}]}')
    assert "outside it" in printed("export", "s")
    Path("s/sweep.json").write_text('{"runs": 5}')
    assert "damaged" in printed("export", "s")


def test_a_sweep_that_was_killed_exports_what_it_has(script, printed, monkeypatch):
    script.answers["b"] = ["yes", "pause"]
    write_sweep("  one:\n  two: {max_steps: 3}")
    monkeypatch.setattr("harness.sweep.save_report", lambda *_: None)
    main(["sweep", "s.yaml"])
    assert "not finished" in printed("export", "s", "--out", "t.csv")
    assert table("t.csv")["two"]["partial"] == "True"
    assert "covers only the 1 task" in table("t.csv")["two"]["notes"]


def test_a_sweep_of_the_last_release_exports():
    shutil.copytree(ROOT / "tests/release/03b55d1/sweep", "s")
    assert main(["export", "s", "--format", "csv"]) == 0
    assert table("s/sweep.csv")["model=other"]["difference"] == "-1.0"


def test_with_a_grid_each_combination_has_its_own_baseline(script):
    write_sweep("  v0: &v0 {max_steps: 3}\n  v1: {<<: *v0, stages_on: plan}", top="grid: {model: [a, b]}")
    sweep = read_sweep(Path("s.yaml"))
    assert sweep.baselines["v1, model=a"] == "v0, model=a"
    assert sweep.baselines["v1, model=b"] == "v0, model=b"
    last = sweep.runs["v1, model=b"]
    assert (last.agent_max_steps, last.stages_on, last.llm_model) == (3, ("plan",), ("b",))


def test_runs_with_the_same_settings_are_pointed_out(script, printed):
    write_sweep("  one:\n  two: {stages_on: compress}")
    assert "two has the same settings as one" in printed("sweep", "s.yaml", "--limit", "1")


@pytest.mark.parametrize(
    ("last_run", "words"),
    [
        ("  v1: {stages_on: [planning]}", "in the run v1: The setting STAGES_ON is not valid"),
        ("  v1: {stage_on: [plan]}", "Did you mean stages_on?"),
        ("  v1: {critic: on}", "write stages_on: [critic]"),
        ("  v1: {limit: 2}", "same for every run"),
        ("  v1: plan", "'v1' must be a run's name"),
        ("  v1:\n  stages_on: [plan]", "'stages_on' must be a run's name"),
        ("v1:\n  stages_on: [plan]", "indent it under runs"),
        ("  v0: {stages_on: plan}", "v0 twice"),
        ("  v1:\n    stages_on: plan\n    stages_on: critic", "stages_on twice"),
        ("\tv1: {}", "line 6"),
        ("  v1: {my_agent: gone.py}", "gone.py, which is not a file"),
        ("  v1: {agent: gone.py:f}", "no agent gone.py:f"),
        ("  v1: {skills_dir: gone}", "not a folder"),
        ("  v1: {mcp_config: gone.json}", "cannot be read"),
        ("  v1: {llm_provider: groq}", "GROQ_API_KEY"),
        ("  v1: {model: a}\ngrid: {model: [b]}", "the grid sets llm_model too"),
        ("id: zz", "no task zz"),
    ],
    ids=lambda value: value.strip()[:24],
)
def test_a_slip_in_the_last_run_is_named_before_the_first_starts(script, printed, last_run, words):
    write_sweep(f"  v0: {{}}\n{last_run}")
    assert words in printed("sweep", "s.yaml")
    assert not script.asked
    assert not Path("s").exists()


@pytest.mark.parametrize(
    ("text", "command", "words"),
    [
        ("run:\n  v0: {}", "sweep", "Did you mean runs?"),
        ("runs:\n  - v0: {}", "sweep", "no dashes"),
        ("runs:\n  v0: {}", "run --config", "gaia-agent sweep s.yaml"),
    ],
)
def test_a_file_of_another_shape_is_told_the_right_one(script, printed, text, command, words):
    Path("s.yaml").write_text(f"source: q.csv\n{text}")
    assert words in printed(*command.split(), "s.yaml")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_ladder_reads_as_a_windows_editor_saves_it(encoding):
    text = Path(LADDER).read_text("utf-8").replace("source: ", "source:\u00a0")
    Path("s.yaml").write_text(text, encoding, newline="\r\n")
    assert read_sweep(Path("s.yaml")).runs == read_sweep(Path(LADDER)).runs


def test_compare_puts_the_older_run_first_and_shows_the_answer_that_earned_a_gain(script, printed):
    script.answers["a"] = ["no", "no", "no", "nay", "yes", "nay"]
    for name in ("old", "new"):
        main(["run", "--source", "q.csv", "--out", name, "--repeats", "3"])
    said = printed("compare", "new", "old")
    assert said.startswith("A: old")
    assert "Gained: 1\n  A?  [a]\n    A: no (0 of 3 right)\n    B: yes (1 of 3 right)\n" in said
    assert json.loads(printed("compare", "new", "old", "--json"))["lost"][0]["question"] == "A?"
