"""What the card says in the situations that users meet. Each message goes when its cause does."""

import io
import shutil
import time
from datetime import datetime
from pathlib import Path

import pytest

from agent.models import pause
from harness.store import archive
from harness.store.records import Row
from harness.store.run_folder import RunFolder
from settings import Settings
from tests.fakes.course import HF_TOKEN
from tests.fakes.model import error
from tests.ui.driving import RIGHT_KEY, Tab
from tests.ui.played import OTHER_KEY, READY
from ui import disk_quota
from ui.users import Users
from ui.wording import explain


@pytest.fixture
def passed(world):
    played = world(2, **READY)
    played.press("Run and submit"), played.play("right", "right")
    assert "Next: Collect your certificate" in played.says()
    return played


def test_a_changed_answer_or_name_is_not_what_was_submitted(passed):
    assert "which answers were wrong" not in passed.says()
    passed.tab.type(username="other")
    assert "Changed since you submitted: your name." in passed.says() and "certificate" not in passed.says()
    passed.tab.type(username="me")
    assert "The answers on this page are the ones that were submitted." in passed.says()
    passed.press("Answer this again"), passed.play("wrong")
    assert "Changed since you submitted: 1 answer. See question 2." in passed.says()
    assert "Collect" not in passed.says()
    passed.press("Submit", "Send these answers")
    assert "Score: 50%" in passed.says() and "keeps your best score, 100%" in passed.says()
    assert "--without-course" in passed.says()


def test_a_slow_submission_is_said_and_a_failure_goes_with_the_next_success(world):
    played = world(1, **READY)
    played.course.is_down = True
    played.press("Run and submit"), played.play("right")
    assert played.state == "SEND_FAILED" and "submit again later" in played.says()
    played.course.is_down = False
    played.course.may_answer.clear()
    played.press("Submit", "Send these answers")
    assert "Sending…" in played.says() and "later" not in played.says() and "Start over" not in played.says()
    played.click(do="delete_run", run="course")
    assert "That run is being submitted" in played.says()
    played.let_course_answer()
    assert (
        played.state == "PASSED" and "later" not in played.says() and "being submitted" not in played.says()
    )


def test_a_refusal_goes_when_the_run_ends_or_a_field_is_edited(world):
    played = world(1, **READY)
    played.press("Run only"), played.click(do="delete_run", run="course")
    assert "Your run is still going" in played.says()
    played.play("right")
    assert "still going" not in played.says()
    played.tab.type(username=""), played.click(do="preview", run="course")
    assert "toast" in played.tab.html()
    played.tab.type(username="me")
    assert "toast" not in played.tab.html()


@pytest.mark.parametrize(
    ("move", "advice"), [("quota", "Your model's quota"), ("junk", "Your key was refused")]
)
def test_a_pause_is_named_before_the_token_and_lasts_until_the_key_is_replaced(world, move, advice):
    played = world(2, {"a.txt": b""}, **READY)
    assert "Next: Press Run and submit." in played.says() and "Optional: some questions" in played.says()
    played.press("Run and submit"), played.play("right", move)
    played.tab.type(token=HF_TOKEN)
    assert f"Next: {advice}" in played.says() and "✗ Model" in played.tab.sees()
    assert "resume" not in played.tab.sees().lower() and "API_KEY" not in played.tab.sees()
    played.restart(), played.tab.type(key=RIGHT_KEY)
    assert f"Next: {advice}" in played.says()
    played.tab.type(key=OTHER_KEY)
    assert "Next: Press Run and submit to go on" in played.says() and "✓ Model" in played.tab.sees()
    assert "No model is left" not in played.tab.sees()


@pytest.mark.parametrize(
    ("reply", "state"),
    [
        (error("google", 400, "API key not valid.", "INVALID_ARGUMENT"), "KEY_REFUSED"),
        (
            error("google", 429, "Quota exceeded: requests per day.", headers={"Retry-After": 7200}),
            "OUT_OF_QUOTA",
        ),
    ],
)
def test_the_routers_own_pauses_are_told_apart(course, provider, reply, state):
    course(1)
    provider.model.script[:] = [reply]
    tab = Tab(**READY)
    tab.press("Run only"), tab.finish()
    assert f'data-state="{state}"' in tab.html()


def test_the_wait_for_a_quota_counts_down_and_ends(monkeypatch):
    now = time.time()
    back = datetime.fromtimestamp(now + 3600).astimezone()
    text = f"Resume after {back:%Y-%m-%d %H:%M %Z} (a wait of 5 h 0 min), or add another provider's key."
    monkeypatch.setattr("time.time", lambda: back.replace(second=0, microsecond=0).timestamp() - 600)
    assert pause.as_of_now(text) == text.replace("5 h 0 min", "10 min")
    monkeypatch.setattr("time.time", lambda: now + 3700)
    assert pause.as_of_now(text) == ""


def test_a_pause_goes_when_the_command_line_has_finished_the_run(world):
    played = world(1, **READY)
    played.press("Run only"), played.play("quota")
    RunFolder(Path(".runs/course")).add_row(Row(task_id="t1", prediction="2", stop_reason="final"))
    assert played.state == "UNSENT" and "No model is left" not in played.says()


@pytest.mark.parametrize("restarts", [False, True])
def test_a_limit_for_practice_does_not_follow_the_page_to_the_course(world, monkeypatch, restarts):
    played = world(3, username="me", code_link=READY["code_link"])
    played.tab.type(limit=2)
    assert "Only the first 2 practice questions" in played.says()
    if restarts:
        monkeypatch.setenv("GOOGLE_API_KEY", RIGHT_KEY)
        played.restart()
    else:
        played.tab.type(key=RIGHT_KEY)
    played.press("Run and submit"), played.play("right", "right", "right")
    assert len(played.course.submissions[0]["answers"]) == 3 and not played.tab.fields.get("limit")


def test_with_no_key_the_download_is_said_first_and_a_key_then_needs_a_new_run(world):
    played = world(2)
    assert played.tab.button("Paste a key")["class"] == "btn main" and "6.2 GB" in played.says()
    played.press("Course")
    assert all("6.2 GB" in played.tab.button(label)["confirm"] for label in ("Run only", "Random question"))
    played.click(do="run_and_submit")
    assert not played.job

    played.press("Random question"), played.play("fail")
    folder = RunFolder(Path(".runs/course"))
    folder.add_row(Row(task_id="t2", prediction="2", stop_reason="final", models=("embedded/small",)))
    played.tab.type(**READY)
    assert "Next: This run's answers are the embedded model's. To use your key, press “Start" in played.says()
    played.press("Start over")
    assert played.state == "READY"


@pytest.mark.parametrize("kill", [False, True])
def test_a_restart_in_the_middle_of_a_run_is_said_until_the_run_goes_on(world, kill):
    played = world(2, **READY)
    played.press("Run and submit"), played.play("right"), played.restart(kill)
    assert "The server restarted during this run" in played.says() and "Paste your key again" in played.says()
    played.tab.type(key=RIGHT_KEY), played.press("Run and submit")
    assert "restarted" not in played.says()
    played.press("Stop"), played.restart(kill)
    assert "Stopped. 1 of 2 answered" in played.says() and "restarted" not in played.says()


def glimpse_on(card):
    return card.xpath(".//@data-glimpse")[0]


def test_a_space_says_what_its_restart_has_lost(world):
    played = world(2, name="visitor", key=RIGHT_KEY, concurrency=1)
    played.press("Run only"), played.play("right")
    archive.pack(played.user.current_run(), older := io.BytesIO())
    played.play("right")
    seen = glimpse_on(played.card())

    played.restart(), played.tab.call("recall", glimpse=seen)
    assert "restarted" not in played.says()
    shutil.rmtree(".runs")
    played.restart()
    assert "wiped" not in played.says()  # to a browser that has seen no run
    played.tab.call("recall", glimpse="{"), played.tab.call("recall", glimpse=seen)
    assert "The Space restarted, which wiped its disk and your runs" in played.says()
    played.click(do="upload_run", files=[played.tab.upload("run.zip", older.getvalue())])
    assert "older copy of your run. It had 2 answers then, and has 1 here" in played.says()
    assert "wiped" not in played.says() and "cut it off" not in played.says()
    played.press("Run only")
    assert "older copy" not in played.says()


def test_a_visitor_whose_runs_made_way_is_told_so(world, monkeypatch):
    monkeypatch.setattr(disk_quota, "VISITORS_KEPT", 1)
    played = world(1, name="visitor", key=RIGHT_KEY)
    played.press("Run only"), played.play("right")
    played.tab.jobs.admit(played.tab.users.find("newer", "oauth"))
    assert "Your runs were deleted, to make room" in played.says() and "restart" not in played.says()
    played.press("Run only")
    assert "were deleted" not in played.says()


def test_a_sign_in_that_expires_during_a_run_is_not_called_a_wrong_key(world):
    played = world(2, name="visitor", concurrency=1)
    played.press("Run only"), played.play("right", "junk")
    assert "Next: Your sign-in has expired" in played.says() and "key was refused" not in played.tab.sees()
    played.tab.token = "a new one"
    assert "You are signed in again" in played.says() and "Next: Press Run and submit" in played.says()


def test_a_name_typed_before_the_first_run_outlasts_a_restart():
    Tab(username="me")
    assert Tab().fields["username"] == "me"


def test_a_file_of_another_kind_is_queried(world):
    played = world(1, {"sum.py": b""}, **READY)
    played.press("Run only"), played.play("wrong")
    supply = played.tab.button("Supply its file")
    played.click(**supply, files=[played.tab.upload("photo.png", b"\x89PNG")])
    assert "Is photo.png the right file?" in played.says() and not list(Path(".runs").rglob("sum.py"))
    played.click(**supply, files=[played.tab.upload("SUM.PY.txt", b"print(2)")])
    assert played.is_asked and next(Path(".runs").rglob("sum.py")).read_text() == "print(2)"


def test_starting_over_asks_first_and_says_where_the_run_went(passed):
    assert "has earned the certificate" in passed.tab.button("Start over")["confirm"]
    passed.press("Start over")
    assert passed.state == "READY" and "earlier run is kept under Runs" in passed.says()
    passed.press("Run only")
    assert "earlier run" not in passed.says()


def test_messages_have_the_pages_words_and_row_numbers(world):
    played = world(2, **READY)
    played.press("Run only"), played.play("fail", "right")
    played.press("What is double 2?", "Answer this again"), played.play("fail")
    played.press("Submit")
    said = played.says()
    assert "Question 2 got no new answer" in said and "2. 4" in said and "t2" not in said
    assert "1 course answer, as me" in said and "1 question without an answer" in said


@pytest.mark.parametrize(
    ("message", "on_the_page"),
    [
        (
            "Refused (404): <!DOCTYPE html>\n<html><h1>No</h1></html> Try later.",
            "Refused (404): a web page came back. Try later.",
        ),
        (
            "Refused (403): <html>\n<head><title>Blo\nFix that, then resume.",
            "Refused (403): a web page came back.\nFix that, then run it again.",
        ),
        ("Its reply was odd. Check SCORING_API_URL.", "Its reply was odd."),
        ("no reply within 5 s (MODEL_TIMEOUT_SECONDS)", "no reply within 5 s"),
        ("/home/me/.runs/course cannot be written to (full).", "The run cannot be saved (full)."),
        (
            "Raise STEP_CEILING.",
            "Raise STEP_CEILING. Settings go in the file .env, which is read when the page starts.",
        ),
    ],
)
def test_a_message_is_reworded(message, on_the_page):
    assert explain(Users(Settings()).find(), message) == on_the_page


def test_a_variable_that_the_user_has_set_is_named(monkeypatch):
    monkeypatch.setenv("SCORING_API_URL", "http://127.0.0.1:1")
    assert explain(Users(Settings()).find(), "Odd. Check SCORING_API_URL.") == "Odd. Check SCORING_API_URL."
