"""The Run tab shows, and acts on, what the user last chose."""

import threading
from pathlib import Path

import pytest

from harness.store.records import Row
from harness.store.run_folder import RunFolder
from tests.fakes.course import doubler
from tests.fakes.model import code, error, final
from tests.ui.driving import RIGHT_KEY, Tab

READY = {"key": RIGHT_KEY, "username": "me", "code_link": "https://example.org/code", "concurrency": 1}
OUT_OF_CREDIT = error("google", 402, "No credit.")


@pytest.fixture
def api(course, provider):
    return course(3)


def answers():
    return [row.prediction for row in RunFolder(Path(".runs/course")).rows().values()]


def test_a_paused_run_keeps_its_key_or_asks_for_it(api, provider):
    provider.model.script[:] = [doubler, OUT_OF_CREDIT, doubler, OUT_OF_CREDIT, doubler]
    tab = Tab(**READY)
    tab.press("Run only")
    assert "Paused. 1 of 3 answered" in tab.finish()
    tab.reload()
    tab.press("Run only")
    assert "Paused. 2 of 3 answered" in tab.finish()

    restarted = Tab()
    restarted.press("Run only")
    assert "Next: Paste your key again" in restarted.finish() and answers()[:2] == ["2", "4"]
    restarted.type(key=RIGHT_KEY)
    restarted.press("Run and submit")
    assert "Score: 100%" in restarted.finish()
    assert "Score: 100%" in Tab().sees() and "What is double 3?" in Tab().sees()


def test_neither_a_failed_rerun_nor_a_random_question_replaces_an_answer(api, provider):
    tab = Tab(**READY)
    tab.press("Run only"), tab.finish()
    provider.model.script[:] = [final("other")]
    tab.press("Random question")
    assert "has an answer already, which is kept" in tab.finish()
    provider.model.script[:] = [error("google", 400, "Bad request.")]
    tab.press("What is double 2?"), tab.press("Answer this again")
    assert "The rerun gave no answer, so this one stands." in tab.finish() and "Bad request" in tab.sees()
    assert answers() == ["2", "4", "6"]


def test_one_click_redoes_the_doubtful_answers(api, provider):
    provider.model.script[:] = [doubler, final("Atlantis"), doubler]
    tab = Tab(**READY)
    tab.press("Run only"), tab.finish()
    tab.press("What is double 2?")
    assert "Doubts:" in tab.sees()
    tab.press("doubtful answer"), tab.finish()
    assert answers() == ["2", "4", "6"]


def test_a_practice_limit_does_not_cut_the_course_short(api):
    tab = Tab(**READY)
    tab.press("Practice"), tab.type(limit=1)
    tab.press("Course"), tab.press("Run and submit"), tab.finish()
    assert len(api.submissions[0]["answers"]) == 3


def test_what_the_preview_shows_is_what_is_sent(api):
    tab = Tab(**READY)
    tab.press("Run and submit"), tab.finish()
    tab.press("Submit")
    assert "Score: 100%" in tab.sees() and "3 course answers, as me" in tab.sees()
    stale = tab.button("Send these answers")
    tab.type(username="other")
    assert "as other" in tab.sees()
    tab.click(**stale)
    assert "your name have changed" in tab.sees()
    stale = tab.button("Send these answers")
    RunFolder(Path(".runs/course")).add_row(Row(task_id="t3", prediction="9", stop_reason="final"))
    tab.click(**stale)
    assert len(api.submissions) == 1
    send = tab.button("Send these answers")
    tab.click(**send), tab.click(**send)
    assert [one["username"] for one in api.submissions] == ["me", "other"]
    assert api.submissions[1]["answers"][2]["submitted_answer"] == "9"


def test_run_and_submit_during_a_run_submits_when_it_ends(api, provider):
    release = threading.Event()
    provider.model.script[:] = [lambda body: release.wait(120) and doubler(body)]
    tab = Tab(**READY)
    tab.press("Run only"), tab.press("Run and submit")
    assert "which is submitted when it ends" in tab.sees()
    release.set()
    tab.waits_for("Score: 100%")
    assert len(api.submissions) == 1 and len(provider.model.bodies) == 3


def test_a_missing_file_can_be_supplied_and_replacing_it_asks_first(course, provider):
    course(1, files={"a.txt": b""})
    provider.model.script[:] = [code("import glob\nfinal_answer([*map(read, glob.glob('*.txt'))] or 'no')")]
    tab = Tab(**READY)
    tab.press("Run only")
    assert "answered, file missing" in tab.finish() and "HF_TOKEN" not in tab.sees()
    assert "confirm" not in tab.button("Supply its file")
    tab.press("Supply its file", files=[tab.upload("mine.txt", b"supplied")])
    assert "file missing" not in tab.finish() and "supplied" in answers()[0]
    assert "Replace it" in tab.button("Replace its file")["confirm"]


def test_practice_is_offered_when_the_course_is_down(api, provider):
    api.failures["/questions"] = [503] * 20
    provider.model.script[:] = [final("x")]
    tab = Tab(**READY)
    tab.press("Run only"), tab.finish()
    tab.press("Use the practice questions instead"), tab.type(limit=1), tab.press("Run and submit")
    assert "Practice score: 0%" in tab.finish() and not api.submissions


def test_hundreds_of_calls_in_one_step_take_a_few_lines(api, provider):
    provider.model.script[:] = [code("for n in range(150): calculate(str(n))\nfinal_answer(n)")]
    tab = Tab(**READY, limit=1)
    tab.press("Run only")
    assert "138 more calls" in tab.finish() and tab.html().count("call-line") < 20


def test_a_name_corrected_during_the_run_is_the_one_sent(api, provider):
    release = threading.Event()
    provider.model.script[:] = [lambda body: release.wait(120) and doubler(body)]
    tab = Tab(**READY, limit=1)
    tab.press("Run and submit"), tab.type(username="corrected")
    release.set(), tab.finish()
    assert api.submissions[0]["username"] == "corrected"


def test_the_open_tab_outlasts_a_restart():
    Path(".runs").mkdir()
    Tab().call("switch_tab", value="Ask")
    assert "ask" in Tab().call("reopen_tab").values()
