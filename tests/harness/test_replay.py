import json
import os
import subprocess
from pathlib import Path

import pytest

import cli
from harness.store.run_folder import RunFolder
from tests.command import COMMAND
from tests.fakes.model import code, final
from tests.fakes.server import Reply


@pytest.fixture
def record(model, monkeypatch):
    """Runs one question, and then takes the model away."""

    def run(*script, **variables):
        Path("set.jsonl").write_text(json.dumps({"task_id": "q", "question": "What is it?"}))
        fake = model(*script)
        with monkeypatch.context() as patch:
            for name, value in (fake.environment() | variables).items():
                patch.setenv(name, value)
            assert cli.main(["run", "--source", "set.jsonl", "--out", "run"]) == 0
        fake.server.close()
        return RunFolder(Path("run")).rows()["q"]

    return run


def test_downloads_typed_values_and_chance_replay_offline(record, serve, capsys):
    site = serve(lambda request: Reply(b"day,n\n2020-01-02,4\n", headers={"Content-Type": "text/csv"}))
    row = record(
        code(f"name = download('{site.url}/a.csv'); day = tables(name)[0]['rows'][0][0]"),
        code("import random; final_answer([day.year, len(open(name).read()), random.random()])"),
        ALLOWED_PRIVATE_HOSTS=site.host,
    )
    asked = len(site.requests)
    assert row.prediction.startswith("2020, 19, 0.") and cli.main(["replay", "run"]) == 0
    assert "1 of 1 answers are the same" in capsys.readouterr().out and len(site.requests) == asked


def test_the_first_step_that_differs_is_shown(record, capsys):
    record(
        code("print('same')"),
        code("import time; now = time.time_ns(); print(now)"),
        code("final_answer(now)"),
    )
    assert cli.main(["replay", "run"]) == 1
    assert "Step 2 of main differs" in capsys.readouterr().out


def test_a_limit_strikes_at_the_same_step(record):
    row = record(code("n = 1"), code("n += 1"), code("final_answer(n)"), QUESTION_TOKEN_BUDGET="200")
    assert (row.prediction, row.stop_reason, cli.main(["replay", "run"])) == ("2", "budget", 0)


def test_an_answer_that_an_earlier_release_cleaned_up_differently_is_the_same(record, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("agent.runtime.base_agent.normalize_answer", lambda value, _: value.rstrip("."))
        assert record(final("Gov.")).prediction == "Gov"
    assert cli.main(["replay", "run"]) == 0


def test_a_vote_replays(record):
    row = record(final("a"), final("b"), final("b"), STAGES_ON="vote")
    assert (row.prediction, cli.main(["replay", "run"])) == ("b", 0)


def test_the_arithmetic_solver_replays(capsys):
    Path("set.jsonl").write_text(json.dumps({"question": "What is 6 times 7?"}))
    assert cli.main(["run", "--source", "set.jsonl", "--out", "run", "--solver", "arithmetic"]) == 0
    assert cli.main(["replay", "run"]) == 0 and "1 of 1 answers are the same" in capsys.readouterr().out


@pytest.mark.heavy
def test_a_run_of_the_embedded_model_replays_with_the_model_absent(tmp_path):
    def command(*arguments, **variables):
        return subprocess.run([*COMMAND, *arguments], env=os.environ | variables).returncode

    small = "HuggingFaceTB/SmolLM2-135M-Instruct"
    command("run", "--source", "practice", "--limit", "1", "--max-steps", "1", EMBEDDED_MODEL=small)
    (row,) = RunFolder(Path(".runs/practice")).rows().values()
    assert row.models == (f"embedded/{small}",) and row.output_tokens
    assert command("replay", ".runs/practice", HF_HOME=str(tmp_path / "empty"), HF_HUB_OFFLINE="1") == 0
