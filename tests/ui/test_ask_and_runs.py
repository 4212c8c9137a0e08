"""The table of runs."""

import io
import shutil
import zipfile
from pathlib import Path

import pytest

import harness
from harness.options import RunOptions
from harness.running import Run
from harness.store import archive
from harness.store.run_folder import RunFolder
from tests.command import ROOT
from tests.fakes.course import doubler
from tests.fakes.model import final
from tests.ui.driving import RIGHT_KEY, Tab


@pytest.fixture(autouse=True)
def api(course):
    return course(3)


def opened(name, **fields):
    tab = Tab(**fields)
    tab.tab = name
    return tab


def study(model, name, questions, *script):
    Path(f"{name}.csv").write_text("id,question,answer\n" + "\n".join(questions))
    harness.run(f"{name}.csv", f".runs/{name}", model(*script).settings(concurrency=1))


def test_a_run_opens_to_its_questions_by_verdict_and_compares_with_another(model):
    questions = ["a,What is double 1?,2", "b,What is double 2?,4"]
    study(model, "before", questions, doubler, final("5"))
    study(model, "after", questions, doubler)
    tab = opened("runs")
    tab.press("Before"), tab.press("wrong 1")
    assert "50" in tab.sees() and "double 2?" in tab.sees() and "double 1?" not in tab.sees()
    assert "<code>gaia-agent diagnose DIR</code>" in tab.html() and "This run's folder is" in tab.sees()
    tab.press("Compare")
    assert "A: Before, against B: After" in tab.sees() and "final_answer(2 * 2)" in tab.sees()


def test_the_buttons_act_on_the_chosen_run_when_a_comparison_fails(model):
    study(model, "ports", ["a,What is double 1?,2"], doubler)
    study(model, "tides", ["b,What is double 2?,4"], doubler)
    tab = opened("runs")
    tab.press("Ports"), tab.press("Compare")
    assert "no finished question in common" in tab.sees() and 'href="download?run=ports"' in tab.html()
    tab.press("Delete this run")
    assert list(archive.runs_in(Path(".runs"))) == ["tides"]


def test_an_uploaded_run_can_be_continued_and_two_in_one_zip_are_refused(provider):
    tab = Tab(key=RIGHT_KEY, limit=1)
    tab.press("Run only"), tab.finish()
    archive.pack(RunFolder(Path(".runs/course")), one := io.BytesIO())
    with zipfile.ZipFile(two := io.BytesIO(), "w") as both:
        for name in "ab":
            both.write(".runs/course/run.json", f"{name}/run.json")
    tab.tab = "runs"
    tab.press("Upload a run", files=[tab.upload("two.zip", two.getvalue())])
    assert "holds 2 runs" in tab.sees()
    tab.press("Upload a run", files=[tab.upload("one.zip", one.getvalue())])
    tab.press("Continue this run")
    assert "Course (earlier)" in tab.sees()
    tab.tab = "run"
    tab.type(limit=0), tab.press("Run only")
    assert "3 of 3 answered" in tab.finish() and len(provider.model.bodies) == 3


def sample(name, damaged=None):
    """Copy the run that the last release stored, and replace the contents of the files in `damaged`."""
    shutil.copytree(ROOT / "tests/harness/sample_run", f".runs/{name}")
    for file, text in (damaged or {}).items():
        Path(".runs", name, file).write_text(text)


def test_damaged_files_leave_the_rest_of_the_page_working():
    sample("course", {"run.json": "{"})
    sample("asked/chat", {"tasks.jsonl": '{"a": 1}\n'})
    sample("traced", {"tasks/t0/trace.jsonl": '{"type": "tool", "attempt": 1}\n'})
    tab = Tab()
    assert tab.sees().count("damaged") == 1 and "run.json" not in tab.sees()
    tab.press("Start over")
    assert "damaged" not in tab.sees()
    tab.tab = "ask"
    tab.press("A damaged conversation"), tab.press("Delete this conversation")
    assert "damaged" not in tab.sees()
    tab.tab = "runs"
    tab.press("Traced")
    assert "This cannot be shown" in tab.sees()
    tab.press("What is 6 times 7?"), tab.press("Course (earlier)"), tab.press("Delete")
    assert list(archive.runs_in(Path(".runs"))) == ["traced"]


def test_repeats_are_named_and_compared_with_the_same_repeat(model):
    Path("twice.csv").write_text("id,question,answer\na,What is double 1?,2")
    settings = model(final("Oban"), final("Mull")).settings()
    folder = RunFolder(Path(".runs/twice"))
    Run(folder, RunOptions(source="twice.csv", repeats=2)).execute(settings)
    shutil.copytree(".runs/twice", ".runs/copy")
    tab = opened("runs")
    tab.press("Twice"), tab.press("Compare")
    assert "repeat 2: wrong" in tab.sees() and tab.sees().count("Answer: Oban") == 2
