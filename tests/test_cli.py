"""The command line, from fetching questions to a score, against a fake model and a fake course."""

import errno
import io
import json
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import cli
from harness.store import jsonl
from harness.store.run_folder import RunFolder
from tests.command import COMMAND, ROOT
from tests.fakes.course import HF_TOKEN, doubler
from tests.fakes.model import KEY, code, error, final

RUN = RunFolder(Path(".runs/course"))
WHO = ["--username", "me", "--agent-code", "https://example.org/code"]


@pytest.fixture
def use(model, monkeypatch):
    def start(*script):
        fake = model(*script)
        for name, value in fake.environment().items():
            monkeypatch.setenv(name, value)
        return fake

    return start


def answers():
    return {task_id: row.prediction for task_id, row in RUN.rows().items()}


def test_ask_prints_the_answer_alone(use, capsys):
    use(code("print('\\x1b[2J')"), code("final_answer(len(open('a.txt').read()))"))
    Path("a.txt").write_text("abc")
    assert cli.main(["ask", "How long?", "--file", "a.txt"]) == 0
    out, err = capsys.readouterr()
    assert out == "3\n" and "final_answer" in err and "\x1b[2J" not in err


def test_a_failure_prints_no_answer(use, capsys):
    use(error("openai", 401, "Bad key"))
    assert cli.main(["ask", "Who?"]) == 1
    out, err = capsys.readouterr()
    assert not out and "OPENAI_API_KEY" in err


def test_wrong_usage_is_status_2(monkeypatch):
    with pytest.raises(SystemExit, match="2"):
        cli.main(["run", "--limit", "0"])
    monkeypatch.setenv("THINK_MODE", "hard")
    assert cli.main(["ask", "Who?"]) == 2


def test_help_loads_nothing_heavy():
    script = (
        "import sys, cli; cli.build_parser(); print({'pydantic', 'gradio', 'smolagents'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=ROOT).strip() == b"set()"


def test_random(use, course, capsys):
    use(doubler), course()
    assert cli.main(["random"]) == 0
    assert capsys.readouterr().out == "6\n"


def test_run_then_submit(use, course, capsys, monkeypatch):
    use(doubler)
    fake = course()
    assert cli.main(["run"]) == 0
    row = json.loads((RUN.path / "results.jsonl").read_text().splitlines()[0])
    fields = (
        "task_id split level question reference_answer prediction stop_reason steps error latency_seconds"
    )
    assert {*fields.split(), "input_tokens", "output_tokens", "tool_calls"} <= row.keys()
    assert (RUN.path / row["trace_run_dir"] / "trace.jsonl").exists()
    assert not any(KEY in path.read_text() for path in RUN.path.rglob("*.json*"))

    monkeypatch.setattr(sys, "stdin", io.StringIO("n\n"))
    assert cli.main(["submit", str(RUN.path), *WHO]) == 1 and not fake.submissions
    assert cli.main(["submit", str(RUN.path), *WHO, "--yes"]) == 0
    assert "Score: 100%" in capsys.readouterr().out and RUN.submissions()[0]["score"] == 100


def test_many_questions_run_at_once(use, course, monkeypatch):
    monkeypatch.setattr("agent.runtime.at_once.shared_memory", lambda: 5 * 2**30)
    together = threading.Barrier(10, timeout=60)
    use(lambda body: (together.wait(), doubler(body))[1]), course(10)
    assert cli.main(["run"]) == 0


def test_a_local_model_gets_one_at_a_time(model):
    from agent import GaiaAgent

    assert GaiaAgent(model("x").settings("ollama")).prepare() == 1


def test_failed_rows_are_not_submitted_and_can_be_retried_alone(use, course):
    fake, api = (
        use(lambda body: error("openai", 400, "No") if "double 2" in str(body) else doubler(body)),
        course(4),
    )
    assert cli.main(["run", "--limit", "3"]) == 1
    cli.main(["submit", str(RUN.path), *WHO, "--yes"])
    assert [one["task_id"] for one in api.submissions[0]["answers"]] == ["t1", "t3"]
    fake.script[:], fake.bodies[:] = [doubler], []
    cli.main(["run", "--retry-failed"])
    assert answers() == {"t1": "2", "t2": "4", "t3": "6"} and len(fake.bodies) == 1


def test_a_failed_rerun_keeps_the_answer(use, course):
    use(doubler, error("openai", 400, "No")), course(1)
    cli.main(["run"]), cli.main(["run", "--only", "t1"])
    assert answers() == {"t1": "2"}


def test_a_quota_pauses_and_the_same_command_resumes(use, course, capsys):
    out = error("groq", 429, "tokens per day (TPD). Please try again in 2h3m.")
    fake, _ = use(doubler, code("x = 4"), out), course()
    assert cli.main(["run", "--concurrency", "1"]) == 1
    assert "Resume after" in capsys.readouterr().err and answers() == {"t1": "2", "t2": ""}
    fake.script[:], fake.bodies[:] = [code("final_answer(x)"), doubler], []
    assert cli.main(["run", "--concurrency", "1"]) == 0
    assert answers() == {"t1": "2", "t2": "4", "t3": "6"} and len(fake.bodies) == 2


def test_a_run_budget_pauses(use, course, monkeypatch, capsys):
    fake, _ = use(doubler), course()
    monkeypatch.setenv("RUN_TOKEN_BUDGET", "200")
    for _ in range(2):
        assert cli.main(["run", "--concurrency", "1"]) == 1
    assert "RUN_TOKEN_BUDGET" in capsys.readouterr().err and len(fake.bodies) == 2


def test_after_kill_9_and_a_torn_line_nothing_finished_is_redone(use, course):
    reached, over = threading.Event(), threading.Event()
    fake, _ = use(doubler, lambda body: (reached.set(), over.wait(60), "late")[2], doubler), course()
    with subprocess.Popen([*COMMAND, "run", "--concurrency", "1"]) as process:
        assert reached.wait(60)
        assert cli.main(["run"]) == 1  # one writer at a time
        process.kill()
    over.set()
    with (RUN.path / "results.jsonl").open("a") as results:
        results.write('{"task_id": "t2", "predic')
    assert cli.main(["run"]) == 0
    lines = [json.loads(line) for line in (RUN.path / "results.jsonl").read_text().splitlines()]
    assert sorted(line["prediction"] for line in lines) == ["2", "4", "6"] and len(fake.bodies) == 4


@pytest.mark.parametrize("full", ["results.jsonl", "trace.jsonl"])
def test_a_full_disk_pauses_and_resumes(use, course, monkeypatch, capsys, full):
    fake, _, append = use(doubler), course(), jsonl.append

    def run_out(path, record, **options):
        if path.name == full and record["task_id"] == "t2":
            with path.open("ab") as file:
                file.write(b'{"task')
            raise OSError(errno.ENOSPC, "No space left on device")
        append(path, record, **options)

    with monkeypatch.context() as patch:
        patch.setattr(jsonl, "append", run_out)
        assert cli.main(["run", "--concurrency", "1"]) == 1
    assert "Make room" in capsys.readouterr().err
    assert cli.main(["run"]) == 0
    assert answers() == {"t1": "2", "t2": "4", "t3": "6"} and len(fake.bodies) == 3


def test_an_oversized_file_is_refused_before_it_is_copied(use, course, monkeypatch, capsys):
    use(code("final_answer('guess')"))
    course(1, files={"a.txt": b"from the hub"})
    with Path("vast.txt").open("wb") as file:
        file.truncate(1025 * 2**20)
    monkeypatch.setattr("shutil.copyfile", None)
    assert cli.main(["read", "vast.txt"]) != 0
    assert "larger than 1024 MB" in capsys.readouterr().err
    monkeypatch.setenv("SANDBOX_DISK_MB", "1024")
    assert cli.main(["run", "--attach", "t1=vast.txt"]) != 0
    assert "SANDBOX_DISK_MB" in capsys.readouterr().err
    assert not RUN.attachment("t1", "a.txt").exists()


def test_a_missing_file_is_explained_and_can_be_supplied_or_fetched_later(use, course, monkeypatch):
    fake = use(code("import glob; final_answer([open(f).read() for f in glob.glob('*.txt')] or 'guess')"))
    course(2, files={"a.txt": b"from the hub", "b.txt": b"from the hub"})
    assert cli.main(["run"]) == cli.main(["run"]) == 0
    assert "HF_TOKEN" in RUN.rows()["t1"].attachment_error and len(fake.bodies) == 2
    assert "could not be fetched" in fake.last_message()
    Path("mine.txt").write_text("by hand")
    cli.main(["run", "--attach", "t1=mine.txt"])
    monkeypatch.setenv("HF_TOKEN", HF_TOKEN)
    monkeypatch.setenv("PROVIDER_FALLBACK_ORDER", "openai")
    cli.main(["run"])
    assert answers() == {"t1": "by hand", "t2": "from the hub"} and not RUN.rows()["t2"].attachment_error


def test_names_from_the_server_stay_in_the_run_folder(use, course, serve, monkeypatch, tmp_path):
    use(final("x"))
    ids = ["../../../up", "..", "/root", "a/b", "a_b", "A_b", "con", "x" * 400]
    questions = [{"task_id": name, "question": "Who?", "file_name": "../../../../file.txt"} for name in ids]
    monkeypatch.setenv(
        "SCORING_API_URL", serve(lambda r: questions if r.path == "/questions" else b"data").url
    )
    assert cli.main(["run", "--out", "deep/er/run"]) == 0
    files = list(tmp_path.rglob("file.txt"))
    assert len(files) == len(ids) and {file.parents[3] for file in files} == {tmp_path / "deep/er/run"}


def test_practice_works_offline_and_is_marked(use, capsys):
    use(final(904))
    assert cli.main(["run", "--source", "practice", "--limit", "2"]) == 0
    assert "Next: gaia-agent report" in capsys.readouterr().err
    assert cli.main(["submit", ".runs/practice", "--yes"]) == 0
    assert "Practice score: 50% (1 right, of 2 sent)" in capsys.readouterr().out


def test_fresh_keeps_the_earlier_run(use, course):
    fake, _ = use(doubler), course(1)
    cli.main(["run"]), cli.main(["run", "--fresh"])
    assert len(fake.bodies) == len(list(Path(".runs").glob("course*/results.jsonl"))) == 2


def test_slips_are_named(use, capsys):
    use(final(1))
    Path(".env").write_text("GROK_API_KEY=x")
    assert cli.main(["run", "--source", "arithmetic", "--out", ".env"]) == 1
    said = capsys.readouterr().err
    assert "Did you mean GROQ_API_KEY?" in said and "a run is a folder" in said


def test_read(capsys):
    Path("a.csv").write_text("country,code\nNamibia,NA\n")
    assert cli.main(["read", "a.csv"]) == 0 and "NA" in capsys.readouterr().out
    assert cli.main(["read", "b.csv"]) == 1 and "b.csv is not a file" in capsys.readouterr().err


def test_doctor_spends_nothing_and_names_the_settings(use, course, serve, monkeypatch, capsys):
    fake, _ = use("x"), course(files={"a.txt": b"a"})
    monkeypatch.setenv("GROQ_BASE_URL", serve(lambda request: error("groq", 401, "Invalid API Key")).url)
    assert cli.main(["doctor"]) == 1
    out = capsys.readouterr().out
    assert "ok      Model (openai): fake" in out and not fake.bodies
    assert all(
        name in out for name in ("GROQ_API_KEY", "SEARXNG_URL", "HF_TOKEN", "Vision", "Speech", "Sandbox")
    )

    hit = {"results": [{"title": "A", "url": "https://example.org", "content": "B"}]}
    monkeypatch.delenv("GROQ_BASE_URL")
    monkeypatch.setenv("SEARXNG_URL", serve(lambda request: hit).url)
    monkeypatch.setenv("HF_TOKEN", HF_TOKEN)
    monkeypatch.setenv("PROVIDER_FALLBACK_ORDER", "openai")
    assert cli.main(["doctor"]) == 0 and "ok      GAIA dataset" in capsys.readouterr().out


def test_a_run_is_not_passed_off_as_another_agents(use, course, monkeypatch, capsys):
    use(doubler), course()
    cli.main(["run", "--limit", "2"])
    assert "The whole set has 3 questions" in capsys.readouterr().out
    assert cli.main(["run", "--limit", "2", "--depth", "full"]) == 0
    assert "Nothing was run" in capsys.readouterr().err and not RUN.info()["resumed"]
    assert cli.main(["run", "--solver", "arithmetic"]) == cli.main(["run", "--retry-failed"]) == 1
    monkeypatch.delenv("OPENAI_API_KEY"), monkeypatch.delenv("OPENAI_BASE_URL")
    assert cli.main(["run"]) == 1
    said = capsys.readouterr().err
    assert all(words in said for words in ("not arithmetic", "No row has failed", "begun with a key"))


def test_fresh_moves_only_the_runs_own_files(use, course):
    use(doubler), course(1)
    Path("mine").mkdir(), Path("mine/notes.txt").touch()
    assert cli.main(["run", "--out", "mine"]) == cli.main(["run", "--out", "mine", "--fresh"]) == 0
    assert Path("mine/notes.txt").exists() and list(Path().glob("mine-*/results.jsonl"))


def test_a_report_shows_the_courses_score(use, course, capsys):
    use(doubler), course(2)
    cli.main(["run"]), cli.main(["submit", str(RUN.path), *WHO, "--yes"]), cli.main(["report", str(RUN.path)])
    assert "gave the last submission 100%" in capsys.readouterr().out


def test_a_run_does_not_replace_files_that_are_not_its_own(use, capsys):
    use(final(1))
    Path("tasks.jsonl").write_text(mine := '{"question": "Who?", "note": "mine"}\n')
    assert cli.main(["run", "--source", "tasks.jsonl", "--out", "."]) == 1
    assert "would be lost" in capsys.readouterr().err and Path("tasks.jsonl").read_text() == mine


def test_a_rerun_sees_an_edited_attachment_and_a_mistyped_source_moves_nothing(use):
    use(code("final_answer(read('f.txt', find=2019).split('2019 ')[1][:3])"))
    Path("q.csv").write_text("id,question,file\na,Who?,f.txt")
    for word in ("old", "new"):
        Path("f.txt").write_text(f"2019 {word} one")
        assert cli.main(["run", "--source", "q.csv", "--out", "run", "--only", "a"]) == 0
        assert cli.main(["run", "--source", "typo", "--out", "run", "--fresh"]) == 1
        assert cli.main(["run", "--source", "q.csv", "--out", "run", "--fresh", "--level", "9"]) == 1
        assert RunFolder(Path("run")).rows()["a"].prediction == word


def test_a_refused_key_is_named_once_for_all_its_models(use, monkeypatch, capsys):
    use(error("openai", 401, "Incorrect API key provided"))
    monkeypatch.setenv("OPENAI_MODEL", "one,two")
    assert cli.main(["ask", "Who?"]) == 1
    assert "No model is left to use.\nopenai: the key was refused" in capsys.readouterr().err
