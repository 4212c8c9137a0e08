"""The Run tab shows, and acts on, what the user last chose."""

from pathlib import Path

import pytest

from harness.store.records import Row
from harness.store.run_folder import RunFolder
from tests.fakes.model import code, final
from tests.ui.driving import RIGHT_KEY, Tab
from tests.ui.played import READY


@pytest.fixture
def api(course, provider):
    return course(3)


def answers():
    return [row.prediction for row in RunFolder(Path(".runs/course")).rows().values()]


def test_a_paused_run_keeps_its_key_or_asks_for_it(world):
    played = world(3, **READY)
    played.press("Run only"), played.play("right", "quota")
    assert "Paused. 1 of 3 answered" in played.says()
    played.tab.reload()
    played.press("Run only"), played.play("right", "quota")
    assert "Paused. 2 of 3 answered" in played.says()

    played.restart(), played.click(do="run")
    assert "Next: Paste your key again" in played.says() and not played.job
    played.tab.type(key=RIGHT_KEY), played.press("Run and submit"), played.play("right")
    played.restart()
    assert "Score: 100%" in played.says() and "What is double 3?" in played.tab.sees()


def test_neither_a_failed_rerun_nor_a_random_question_replaces_an_answer(world):
    played = world(2, **READY)
    played.press("Random question"), played.play("right"), played.press("Random question")
    assert "has an answer already, which is kept" in played.says()
    played.press("Run only"), played.play("right")
    assert "Random question" not in played.says() and "Run and submit" not in played.says()
    played.press("What is double 2?", "Answer this again"), played.play("fail")
    assert "The rerun gave no answer, so this one stands. The model gave up." in played.tab.sees()
    assert played.answers() == {"t1": "2", "t2": "4"}


def test_one_click_redoes_the_doubtful_answers(world):
    played = world(2, **READY)
    played.press("Run only"), played.play("right", "doubtful"), played.press("What is double 2?")
    assert "Doubts:" in played.tab.sees()
    played.press("doubtful answer"), played.play("right")
    assert played.answers() == {"t1": "2", "t2": "4"} and not played.job


def test_a_practice_limit_does_not_cut_the_course_short(world):
    played = world(2, **READY)
    played.press("Practice"), played.tab.type(limit=1)
    played.press("Course", "Run and submit"), played.play("right", "right")
    assert len(played.course.submissions[0]["answers"]) == 2


def test_a_short_practice_is_scored_by_what_was_sent_and_leads_to_the_course_unless_more_is_asked_for(
    api, provider
):
    provider.model.script[:] = [final("904")]
    tab = Tab(**READY)
    tab.press("Practice"), tab.type(limit=1), tab.press("Run and submit")
    assert "Practice score: 100% (1 right, of 1 sent). It does not count" in tab.finish()
    tab.press("Course"), tab.press("Practice")
    assert "For the certificate, go on to the course." in tab.sees() and "Run and submit" in tab.sees()
    tab.type(limit=5)
    assert "Press Run and submit to answer 4 more questions." in tab.sees()


def test_what_the_preview_shows_is_what_is_sent(world):
    played = world(3, **READY)
    tab, sent = played.tab, played.course.submissions
    played.press("Run and submit"), played.play("right", "right", "right")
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
    assert len(sent) == 1
    send = tab.button("Send these answers")
    tab.click(**send), tab.click(**send)
    assert [one["username"] for one in sent] == ["me", "other"]
    assert sent[1]["answers"][2]["submitted_answer"] == "9"


def test_a_run_that_is_going_can_be_submitted_when_it_ends_under_a_corrected_name(world):
    played = world(2, **READY)
    played.press("Run only", "Submit when it ends")
    assert "which is submitted when it ends" in played.says()
    played.tab.type(username="corrected"), played.play("right", "right")
    assert "Score: 100%" in played.says()
    assert [one["username"] for one in played.course.submissions] == ["corrected"]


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
    tab.press("Run only")
    assert "The course's server is down or busy." in tab.finish()
    tab.press("Use the practice questions instead"), tab.type(limit=1), tab.press("Run and submit")
    assert "Practice score: 0%" in tab.finish() and not api.submissions


def test_hundreds_of_calls_in_one_step_take_a_few_lines(api, provider):
    provider.model.script[:] = [code("for n in range(150): calculate(str(n))\nfinal_answer(n)")]
    tab = Tab(**READY, limit=1)
    tab.press("Run only")
    assert "138 more calls" in tab.finish() and tab.html().count("call-line") < 20


def test_the_open_tab_outlasts_a_restart():
    Path(".runs").mkdir()
    Tab().call("switch_tab", value="Ask")
    assert "ask" in Tab().call("reopen_tab").values()
