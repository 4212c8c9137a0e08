import json
import re
import sys
from pathlib import Path

import pytest

from cli import main
from harness import load_tasks, reports
from harness.reports import export
from harness.reports.compare import compare
from harness.reports.stats import Score, paired_difference
from harness.store import run_info
from harness.store.outcomes import outcome
from harness.store.records import Row, Task
from harness.store.run_folder import RunFolder
from settings import Settings, UserError
from tests.fakes.hub import TOKEN, FakeHub, dataset
from tests.fakes.model import code, final, text_of
from tests.fakes.server import Reply
from tests.platforms import needs_posix


def says(body):
    name = re.search(r"Say (\w+)\.", text_of(body))[1]
    return code("final_answer(read('b.txt'))") if name == "b" else final(name)


@pytest.fixture
def hub(serve, model, monkeypatch):
    hub = FakeHub(serve, dataset())
    hub.model = model(says)
    for name, value in {"HF_ENDPOINT": hub.server.url, "HF_TOKEN": TOKEN, **hub.model.environment()}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("SCORING_API_URL", hub.server.url)
    monkeypatch.setenv("PROVIDER_FALLBACK_ORDER", "openai")
    return hub


def made_run(name, predictions, **settings):
    folder = RunFolder(Path(name))
    tasks = [Task(task_id=f"t{n}", question="<b>?", reference_answer="yes") for n in range(len(predictions))]
    with folder.writing():
        run_info.begin(folder, "gaia", Settings(**settings), tasks)
        for task, prediction in zip(tasks, predictions, strict=True):
            folder.add_row(
                Row(**task.model_dump(), prediction=prediction, stop_reason="final", composite=0.5)
            )
    return folder


def test_gaia_runs_resumes_at_its_revision_reports_and_exports(hub, capsys):
    folder = RunFolder(Path(".runs/gaia-validation"))
    assert main(["run", "--source", "gaia", "--limit", "1"]) == 0
    assert main(["export", str(folder.path)]) == 1
    assert "1 of the split's 3" in capsys.readouterr().err
    hub.commits["2" * 40] = {}
    assert main(["run", "--source", "gaia"]) == 0
    assert len(hub.model.bodies) == 3
    assert (folder.info()["dataset"]["revision"], folder.info()["settings"]["agent_max_steps"]) == (
        "1" * 40,
        24,
    )
    assert main(["export", str(folder.path)]) == 0
    lines = (folder.path / "answers.jsonl").read_text().splitlines()
    assert [json.loads(line)["model_answer"] for line in lines] == ["a", "1200", "c"]
    capsys.readouterr()
    assert main(["report", str(folder.path), "--json", "--html", "report.html"]) == 0
    summary = json.loads(capsys.readouterr().out)
    assert summary == json.loads((folder.path / "summary.json").read_text())
    assert (summary["score"]["right"], summary["levels"]["2"]["total"]) == (2, 2)
    assert (summary["failures"], summary["tools"]) == ({"wrong answer": 1}, {"read": 1})


def test_the_test_split_has_no_references_and_no_placeholder(hub):
    tasks = load_tasks("gaia", split="test")
    assert [(task.task_id, task.reference_answer) for task in tasks] == [("d", None), ("e", None)]


def test_no_access_gives_the_steps(hub, monkeypatch):
    monkeypatch.delenv("HF_TOKEN")
    with pytest.raises(UserError, match=r"(?s)HF_TOKEN is not set.*accept its terms.*settings/tokens"):
        load_tasks("gaia")


def test_a_downloaded_annotated_jsonl_snapshot_needs_no_hub(hub):
    hub.commits["2" * 40] = dataset("jsonl") | {"validation/b.png": b"picture"}
    assert main(["download", "copy", "--annotated"]) == 0
    hub.server.requests.clear()
    [task] = load_tasks("gaia", Settings.load(gaia_dir="copy"), levels=[2], indexes=[0])
    assert (task.file_names, hub.server.requests) == (("b.txt", "b.png"), [])


def test_flags_beat_the_experiment_file(hub):
    Path("try.yaml").write_text("source: gaia\nout: one\nid: [a, c]\nmax_steps: 5\nthink_mode: off\n")
    assert main(["run", "--config", "try.yaml", "--id", "c"]) == 0
    folder = RunFolder(Path("one"))
    settings = folder.info()["settings"]
    assert (list(folder.rows()), settings["agent_max_steps"], settings["think_mode"]) == (["c"], 5, "off")


def test_the_preset_runs(hub):
    preset = Path(__file__).parents[2] / "examples" / "highest-score.yaml"
    assert main(["run", "--config", str(preset), "--id", "a", "--out", "best", "--depth", "minimal"]) == 0
    assert RunFolder(Path("best")).rows()["a"].confidence


def test_an_edited_file_is_rescored_and_only_reworded_questions_run_again(hub):
    for rows in ("1,Say a.,x\n2,Say c.,d", "1,Say a.,a\n2,Say d.,d"):
        Path("q.csv").write_text(f"id,question,answer\n{rows}")
        assert main(["run", "--source", "q.csv", "--out", "run"]) == 0
    assert (reports.summarize(RunFolder(Path("run"))).score.right, len(hub.model.bodies)) == (2, 3)


def test_a_deleted_question_leaves_the_score_and_can_come_back(hub):
    seen = []
    for rows in ("Say a.,d\nSay c.,c", "Say d.,d\nSay c.,c", "Say a.,d"):
        Path("q.csv").write_text(f"question,answer\n{rows}")
        assert main(["run", "--source", "q.csv", "--out", "run"]) == 0
        summary = reports.summarize(RunFolder(Path("run")))
        seen.append((summary.score.right, summary.tasks, summary.answered, len(hub.model.bodies)))
    assert seen == [(1, 2, 2, 2), (2, 2, 2, 3), (0, 1, 1, 3)]


@pytest.mark.parametrize(
    "data",
    [
        b'\xef\xbb\xbf{"Question": "Which, then?", "Final answer": 3.50, "Level": 2}\r\n\r\n',
        b'[\n {"question": "Which, then?",\n "answer": "3.50", "level": "2"}\n]',
        b"My questions\n\nLevel;Question;Answer\n2;Which, then?;3.50\n;;\n",
        'question,answer,level\r\n"Which, then?",3.50,2.0\r\n'.encode("utf-16"),
    ],
)
def test_question_files_as_people_save_them(data):
    Path("q").write_bytes(data)
    [task] = load_tasks("q")
    assert (task.question, task.reference_answer, task.level) == ("Which, then?", "3.50", 2)


@pytest.mark.parametrize(
    "text",
    [
        '{"question": "a"}\n\n{"question": "b"\n',
        "question,answer\na,1\nb,2,3\n",
        "question,answer\na,1\n,2\n",
        'question,answer\na,1\n"b,2\nc,3\n',
        "id,question\n1,a\n1,b\n",
    ],
)
def test_a_bad_line_is_named(text):
    Path("q").write_text(text)
    with pytest.raises(UserError, match="line 3"):
        load_tasks("q")


THEIRS = """
import os, time
from tools import mine
class Agent:
    def __call__(self, question, file_path=None):
        print("thinking")
        if question == "crash": os._exit(3)
        if question == "hang": time.sleep(600)
        return open(file_path).read() + mine.END
"""


def test_someone_elses_agent_keeps_its_own_modules_and_fails_alone(hub, monkeypatch):
    monkeypatch.setenv("QUESTION_TIMEOUT_SECONDS", "4")
    Path("agent.py").write_text(THEIRS)
    Path("tools").mkdir()
    Path("tools/mine.py").write_text("END = '7'")
    Path("f.txt").write_text("00")
    Path("q.csv").write_text("id,question,answer,file_name\n1,crash\n2,hang\n3,read,007,f.txt")
    assert main(["run", "--source", "q.csv", "--agent", "agent:Agent", "--out", "run"]) == 1
    folder = RunFolder(Path("run"))
    assert [row.stop_reason for row in folder.rows().values()] == ["exception", "timeout", "final"]
    assert folder.rows()["3"].prediction == "007"
    assert [event["text"].strip() for event in folder.events("3") if event["type"] == "output"] == [
        "thinking"
    ]


@needs_posix("interpreter that works through a link")
def test_the_interpreter_for_someone_elses_agent(capsys):
    Path("theirs.py").write_text("import sys\ndef answer(question): return sys.executable")
    Path("q.csv").write_text("id,question\n1,Who?")
    Path("python").symlink_to(sys.executable)
    command = ["run", "--source", "q.csv", "--agent", "theirs:answer", "--out", "run", "--python"]
    assert main([*command, "."]) == 1 and "is a folder" in capsys.readouterr().err
    assert main([*command, "./python"]) == 0
    assert Path(RunFolder(Path("run")).rows()["1"].prediction) == Path("python").absolute()


@pytest.mark.parametrize("command", [("report", "--html"), ("export", "--out")])
def test_no_output_replaces_a_runs_own_file(command, capsys):
    assert (
        main(["run", "--source", "arithmetic", "--solver", "arithmetic", "--limit", "1", "--out", "r"]) == 0
    )
    assert main([command[0], "r", command[1], "r/results.jsonl"]) == 1
    assert "part of a run" in capsys.readouterr().err and len(RunFolder(Path("r")).rows()) == 1


def test_traces_reach_a_collector_without_their_content(hub, serve, monkeypatch):
    protocol = pytest.importorskip("opentelemetry.proto.collector.trace.v1.trace_service_pb2")
    collector = serve(lambda request: Reply())
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", collector.url)
    assert main(["run", "--source", "gaia", "--id", "b"]) == 0
    [request] = collector.requests
    spans = protocol.ExportTraceServiceRequest.FromString(request.body).resource_spans[0].scope_spans[0].spans
    assert [span.name.split()[0] for span in spans] == ["chat", "execute_tool", "step", "invoke_agent"]
    assert b"Say b." not in request.body
    assert main(["export", ".runs/gaia-validation", "--format", "otlp"]) == 0 and len(collector.requests) == 2


def test_statistics_agree_with_scipy():
    from scipy.stats import binomtest

    score, interval = Score.of([True] * 7 + [False] * 13), binomtest(7, 20).proportion_ci(method="wilson")
    assert (score.low, score.high) == pytest.approx(tuple(interval), abs=1e-6)
    assert paired_difference([1] * 9 + [-1] * 2 + [0] * 5).p_value == pytest.approx(binomtest(9, 11).pvalue)


@pytest.mark.parametrize(
    ("fields", "name"),
    [
        ({"prediction": "17 km"}, "wrong form"),
        ({"prediction": "18"}, "wrong answer"),
        ({"prediction": "18", "failed_tools": ["read"]}, "tool error"),
        ({"prediction": "18", "attachment_error": "gone"}, "missing file"),
        ({"stop_reason": "paused"}, "quota"),
        ({"stop_reason": "max_steps"}, "step limit"),
    ],
)
def test_failure_categories(fields, name):
    assert outcome(Row(task_id="t", reference_answer="17", **{"stop_reason": "final"} | fields)) == name


def test_compare_pairs_tasks(capsys):
    a, b = made_run("a", ["no"] * 9 + ["yes"]), made_run("b", ["yes"] * 9 + ["no"], agent_max_steps=3)
    found = compare(a, b)
    assert (len(found.gained), len(found.lost), found.settings) == (9, 1, {"AGENT_MAX_STEPS": (12, 3)})
    assert main(["compare", "a", "b"]) == 0
    assert "B is better by more than noise" in capsys.readouterr().out


def test_amounts_that_no_task_reported_are_unknown_in_words_and_zero_in_json(capsys):
    folder = made_run("a", ["yes"])
    made_run("b", ["no"])
    assert main(["report", "a"]) == main(["compare", "a", "b"]) == main(["show", "a", "t0"]) == 0
    printed = capsys.readouterr().out
    assert re.search(r"Input tokens( +unknown){5}\n", printed)
    assert re.search(r"tool calls( +unknown){2}\n", printed)
    assert "Used: steps unknown, tokens unknown, 0 s" in printed
    stored = reports.summarize(folder).model_dump()
    assert stored["input_tokens"]["total"] == 0 and "unknown_amounts" not in stored


def test_answers_are_inert_in_html_and_csv():
    folder = made_run("run", ["<script>", "=1+1", "Yes."])
    assert not re.search("<script>|<b>", reports.as_html(folder))
    assert b'"\'=1+1"' in export.spreadsheet(folder)
    summary = reports.summarize(folder)
    assert (summary.score.right, summary.course_score.right, summary.composite) == (1, 0, 0.5)


def test_the_stored_sample_of_format_1_opens():
    folder = RunFolder(Path(__file__).with_name("sample_run"))
    said = reports.as_text(reports.summarize(folder))
    assert "1 of 2" in said.splitlines()[0] and "Composite" not in said
    assert [event["type"] for event in folder.events("t0")] == ["start", "model", "step", "review", "answer"]
