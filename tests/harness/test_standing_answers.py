"""An answer stands until there is a new one, and counts only for the question that it was given to."""

import threading
from pathlib import Path

import pytest

from harness.options import RunOptions
from harness.reports.summary import summarize
from harness.running import Run
from harness.store.run_folder import RunFolder
from tests.fakes.model import code, error, final

RUN = RunFolder(Path("out"))
REFUSED = error("openai", 400, "This request is refused.")


def write_questions(question="Which port?", reference="Oban"):
    Path("q.csv").write_text(f"id,question,answer,file_name\na,{question},{reference},ports.txt\n")


def run(fake, stopped=False, **selection):
    stop = threading.Event()
    if stopped:
        stop.set()
    Run(RUN, RunOptions(source="q.csv", **selection), stop=stop).execute(fake.settings())
    return RUN.rows()["a"]


@pytest.fixture
def fake(model):
    """A model that has given the right answer, and has written a file."""
    Path("ports.txt").write_text("Oban")
    write_questions()
    fake = model(code("open('map.txt', 'w').write('x')\nfinal_answer('Oban')"))
    assert run(fake).correct
    return fake


@pytest.mark.parametrize("edit", ["question", "attachment", "supplied"])
def test_after_an_edit_the_answer_stands_unscored_until_it_is_redone(fake, edit):
    supplied = {}
    if edit == "question":
        write_questions("Which harbour?")
    elif edit == "attachment":
        Path("ports.txt").write_text("Oban, Mull")
    else:
        Path("other.txt").write_text("Oban, Mull")
        supplied = {"a": Path("other.txt")}
    assert run(fake, stopped=True, supplied=supplied).outdated

    fake.script[:] = [REFUSED]
    row = run(fake)
    assert (row.prediction, row.outdated, row.correct) == ("Oban", True, None)
    assert "changed" in row.doubts[0] and row.files == ("tasks/a/outputs/1/map.txt",)
    summary = summarize(RUN)
    assert summary.partial and summary.score.accuracy == summary.first_attempt_accuracy == 0

    fake.script[:] = [final("Oban")]
    row = run(fake)
    assert (row.outdated, row.correct, row.attempt) == (False, True, 3)
    assert not summarize(RUN).partial


def test_a_redo_that_found_no_answer_is_not_replayed_by_the_next_run(fake):
    write_questions("Which harbour?")
    fake.script[:] = [final("")]
    assert run(fake).outdated
    fake.script[:] = [final("Mull")]
    assert run(fake).prediction == "Mull"


def test_a_new_reference_does_not_make_an_outdated_answer_count(fake):
    write_questions("Which harbour?", "Mull")
    run(fake, stopped=True)
    write_questions("Which harbour?", "Oban")
    row = run(fake, stopped=True)
    assert (row.prediction, row.correct, row.composite) == ("Oban", None, 0)


def test_an_outdated_answer_has_no_vote_when_doubts_are_settled(fake):
    write_questions("Which island?")
    fake.script[:] = [final("Mull")]
    row = run(fake, doubtful_only=True)
    assert (row.prediction, row.earlier, row.confidence) == ("Mull", (), None)


@pytest.mark.parametrize("selection", [{"only": ("a",)}, {"doubtful_only": True}])
@pytest.mark.parametrize("reply", [REFUSED, error("openai", 402, "No credit."), final("")])
def test_a_rerun_that_fails_leaves_the_answer_and_its_notes(fake, selection, reply):
    before = RUN.rows()["a"], RUN.notes("a")
    fake.script[:] = [reply]
    run(fake, **selection)
    assert (RUN.rows()["a"], RUN.notes("a")) == before
    with RUN.unused_rows_by_task() as unused_rows_of:
        assert len(unused_rows_of("a")) == 1


def test_an_answer_that_wins_a_second_look_keeps_its_files_and_notes(fake):
    notes = RUN.notes("a")
    fake.script[:] = [final("Mull"), REFUSED]
    row = run(fake, doubtful_only=True)
    assert (row.prediction, row.attempt, row.files) == ("Oban", 2, ("tasks/a/outputs/1/map.txt",))
    assert RUN.notes("a") == notes


def test_a_judge_is_not_paid_to_score_an_outdated_answer(fake):
    write_questions("Which harbour?")
    fake.script[:] = [REFUSED]
    run(fake, scorer="judge")
    assert not (RUN.path / "verdicts.jsonl").exists() and summarize(RUN).unscored == 0
    assert not any("accepted_answers" in str(body) for body in fake.bodies)
