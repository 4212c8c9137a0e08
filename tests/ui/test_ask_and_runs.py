"""Conversations, and the table of runs."""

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
from tests.fakes.model import code, error, final, text_of
from tests.ui.driving import RIGHT_KEY, Tab


@pytest.fixture(autouse=True)
def api(course):
    return course(3)


def opened(name, **fields):
    tab = Tab(**fields)
    tab.tab = name
    return tab


def ask(tab, question):
    tab.type(text=question), tab.press("Ask")
    return tab.finish()


def test_a_follow_up_has_the_earlier_turns_and_files(provider):
    provider.model.script[:] = [
        code("open('made.txt', 'w').write('second')\nfinal_answer('Port Ellen')"),
        final("Port Ellen"),  # it is in no file, so it is sent back once
        "OK",  # its form
        code("import glob\nfinal_answer(sorted(open(name).read() for name in glob.glob('*.txt')))"),
    ]
    tab = opened("ask", key=RIGHT_KEY)
    tab.press("Attach files", files=[tab.upload(".notes.txt", b"first")])
    assert "Answer: Port Ellen" in ask(tab, "Which port?") and "made.txt" in tab.sees()
    assert "Answer: first, second" in ask(tab, "What is in the files?")
    assert all(text in text_of(provider.model.bodies[3]) for text in ("Which port?", "Port Ellen"))


def test_the_folder_is_shown_with_what_could_not_be_kept(provider, monkeypatch):
    monkeypatch.setenv("KEEP_FILES_MB", "1")
    program = """
import os
os.mkdir('cleaned')
open('cleaned/sales.csv', 'w').write('clean')
open('big.bin', 'wb').write(bytes(2**21))
final_answer('Oban')
"""
    provider.model.script[:] = [code(program), final("Mull")]
    tab = opened("ask", key=RIGHT_KEY)
    tab.press("Attach files", files=[tab.upload("sales.csv", b"raw")])
    seen = ask(tab, "Which port?")
    assert (
        "Not kept for a follow-up: big.bin" in seen and "follow-up gets cleaned/sales.csv sales.csv" in seen
    )
    ask(tab, "And now?")
    assert "make them again if you need them: big.bin" in text_of(provider.model.bodies[-1])


def test_conversations_are_listed_and_open_after_a_restart(provider):
    provider.model.script[:] = [final("one"), error("google", 402, "No credit."), final("two")]
    tab = opened("ask", key=RIGHT_KEY)
    ask(tab, "First?"), tab.press("New conversation")
    assert "No credit" in ask(tab, "Second?")
    tab = opened("ask", key=RIGHT_KEY)
    tab.press("Try again")
    assert "Answer: two" in tab.finish() and "Answer: one" not in tab.sees()
    tab.press("First?")
    assert "Answer: one" in tab.sees()
    tab.press("Delete this conversation")
    assert "First?" not in tab.sees() and "Second?" in tab.sees()


def test_an_empty_question_or_a_path_that_was_not_uploaded_is_refused(provider):
    tab = opened("ask", key=RIGHT_KEY)
    assert "empty" in ask(tab, " ")
    Path("private.txt").write_text("x")
    tab.press("Attach files", files=[{"name": "a.txt", "path": str(Path("private.txt").resolve())}])
    assert "Upload it again" in tab.sees() and not provider.model.bodies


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


def test_a_conversation_of_the_last_release_shows_each_file_where_it_was_added():
    shutil.copytree(ROOT / "tests/release/03b55d1/chat", ".runs/asked/chat")
    tab = opened("ask")
    tab.press("Save the trees")
    assert "How many are there? Files trees.txt" in tab.sees() and tab.sees().count("Files") == 1
    assert "follow-up gets list.txt trees.txt" in tab.sees()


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
