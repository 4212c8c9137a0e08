"""What release 1235f21 offered keeps working. That release wrote `course/`, `critic/` and `hints.jsonl`."""

import inspect
import json
import os
import pkgutil
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from agent import GaiaAgent
from cli import main
from harness.store import archive
from settings import Settings
from tests.fakes.model import code, final, text_of

HERE = Path(__file__).parent
OFFERED = yaml.safe_load((HERE / "names.yaml").read_bytes())


@pytest.fixture
def run():
    return Path(shutil.copytree(HERE / "course", "course"))


@pytest.mark.parametrize("name", OFFERED["names"])
def test_a_name_keeps_its_arguments_or_fields(name):
    found, kept = pkgutil.resolve_name(name), OFFERED["names"][name].split()
    if hasattr(found, "model_fields"):
        assert set(kept) <= set(found.model_fields)
    elif kept:
        assert list(inspect.signature(found).parameters)[: len(kept)] == kept


@pytest.mark.parametrize("command", OFFERED["commands"])
def test_a_command_keeps_its_flags(command, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    assert set(OFFERED["commands"][command].split()) <= set(capsys.readouterr().out.split())


def test_every_setting_is_still_read():
    assert set(OFFERED["variables"].split()) <= set(Settings.variables())


def test_the_report_has_every_figure_that_it_had(run, capsys):
    assert main(["report", "course", "--json", "--html", "report.html"]) == 0
    now, then = json.loads(capsys.readouterr().out), json.loads((run / "summary.json").read_bytes())
    assert now["submitted"] == [75.0]
    assert all(now[name] == value for name, value in then.items() if name != "submitted")


def test_it_exports_and_compares(run, capsys):
    assert main(["export", "course", "--partial"]) == main(["compare", "course", "course"]) == 0
    lines = [json.loads(line) for line in (run / "answers.jsonl").read_text().splitlines()]
    assert [line["model_answer"] for line in lines] == ["2", "4", "6", "8", "10", "12", "15", ""]
    assert "Double it." in lines[2]["reasoning_trace"] and "7 tasks are paired" in capsys.readouterr().out


def test_the_paused_task_resumes_from_its_last_step(run, course, model, monkeypatch):
    service, fake = course(8, {"crates.csv": b""}), model(code("final_answer(half * 2)"))
    for name, value in fake.environment().items():
        monkeypatch.setenv(name, value)
    assert main(["run", "--out", "course"]) == 0 and len(fake.bodies) == 1
    assert main(["submit", "course", "--username", "me", "--agent-code", "https://a.example", "--yes"]) == 0
    assert service.submissions[0]["answers"][-1] == {"task_id": "t8", "submitted_answer": "16"}


def test_its_zip_opens_whole(run):
    def contents(folder):
        return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}

    unpacked = archive.unpack(Path(shutil.make_archive("run", "zip", base_dir="course")), Path("runs"))
    assert contents(unpacked.path) == contents(run)


def test_its_hints_are_offered(model):
    fake = model(final(1))
    GaiaAgent(fake.settings(retriever_enabled=True, runs_dir=HERE))("What is double 9?")
    assert "What worked on similar tasks" in text_of(fake.bodies[0])


def test_a_tool_written_for_it_still_works(model):
    fake = model(code("final_answer(first_line('a.txt') + str(double('4')))"))
    Path("a.txt").write_text("elm\nash\n")
    Path("program.py").write_text(PROGRAM.format(url=fake.url))
    variables = os.environ | {"PYTHONPATH": str(HERE.parents[1])}
    assert subprocess.check_output([sys.executable, "program.py"], env=variables, text=True) == "elm8\n"


PROGRAM = '''
from agent import GaiaAgent
from settings import Settings
from tools import ToolContext, builtin, tool

agent = GaiaAgent(Settings(openai_base_url="{url}"))

@tool(when=lambda settings: not settings.browser_enabled)
def first_line(context: ToolContext, name: str) -> str:
    """A file's first line."""
    assert context.path(name).is_file()
    return builtin.read(context, name).split()[0]

@tool
async def double(number: int) -> int:
    """Twice the number."""
    return int(builtin.calculate(f"2 * {{number}}"))

print(agent("Which?", "a.txt"))
'''
