"""The page in a real browser, on one's own machine."""

import threading
from pathlib import Path

from playwright.sync_api import expect

from harness.records import Row
from harness.run_folder import RunFolder
from tests.fakes.course import doubler
from tests.fakes.model import code, error, final
from tests.ui.driving import press

MARKUP = "<img src=x onerror=\"document.title='ran'\">"


def test_run_reload_stop_resume_and_submit(app, visit, model, course):
    at_three, go_on = threading.Event(), threading.Event()

    def reply(body):
        if "double 3" in str(body):
            at_three.set()
            go_on.wait(120)
        return doubler(body)

    fake, api = model(reply), course(4)
    page = visit(app(**fake.environment(), CONCURRENCY="1", SPACE_ID="me/agent"))
    progress, table = page.locator("#progress"), page.locator("#questions")
    visit.shot(page, "1-start")
    press(page, "Run")
    expect(progress).to_contain_text("Running… 2 of 4 answered")
    assert at_three.wait(30)

    page.reload()
    expect(table).to_contain_text("running, step 1")
    press(page, "Run")
    expect(page.get_by_text("Your course run is still going.")).to_be_visible()
    expect(page.locator("#readiness")).to_contain_text("Next: Wait for the run")
    assert len(fake.bodies) == 3
    visit.shot(page, "2-running")

    press(page, "Stop")
    expect(progress).to_contain_text("Stopped. 2 of 4 answered")
    go_on.set()
    press(page, "Run")
    expect(progress).to_contain_text("4 of 4 answered")
    assert len(fake.bodies) == 5
    table.get_by_text("What is double 2?").last.click()
    expect(page.locator("#steps")).to_contain_text("final_answer(2 * 2)")

    press(page, "Submit")
    expect(page.get_by_text("Give your Hugging Face username")).to_be_visible()
    page.get_by_label("Hugging Face username").fill("me")
    press(page, "Submit")
    expect(page.get_by_text("This will be sent:")).to_be_visible()
    visit.shot(page, "3-preview")
    RunFolder(Path(".runs/course")).add_row(Row(task_id="t4", prediction="9", stop_reason="final"))
    press(page, "Send these answers")
    expect(page.get_by_text("The answers have changed.")).to_be_visible()
    assert not api.submissions
    press(page, "Send these answers")
    expect(page.get_by_text("That reaches the certificate's 30%")).to_be_visible()
    expect(page.locator("#readiness")).to_contain_text("Next: Collect your certificate")
    assert api.submissions[0]["agent_code"] == "https://huggingface.co/spaces/me/agent/tree/main"

    with page.expect_download() as download:
        page.get_by_role("link", name="Download this run").click()
    download.value.save_as("run.zip")
    page.get_by_role("tab", name="Runs").click()
    with page.expect_file_chooser() as chooser:
        press(page, "Upload a run (.zip)")
    chooser.value.set_files("run.zip")
    expect(page.get_by_label("Run", exact=True)).to_have_value("course-2")
    page.get_by_label("Compare with").click()
    page.get_by_role("option", name="course", exact=True).click()
    expect(page.locator("#trace-b")).to_contain_text("final_answer(2 * 1)")
    visit.shot(page, "4-runs")
    Path(".runs/course-2/submissions.jsonl").write_text("")
    press(page, "Continue this run")
    expect(page.get_by_label("Run", exact=True)).to_have_value("course")
    (earlier,) = Path(".runs").glob("course-*")
    assert not RunFolder(Path(".runs/course")).submissions() and RunFolder(earlier).submissions()
    page.on("dialog", lambda dialog: dialog.accept())
    press(page, "Delete this run")
    expect(page.get_by_label("Run", exact=True)).to_have_value(earlier.name)
    assert not Path(".runs/course").exists()


def test_a_missing_file_a_random_question_and_ones_own(app, visit, model, course):
    course(2, files={"a.txt": b""})
    fake = model(
        code(f"import glob\nfinal_answer([open(f).read() for f in glob.glob('*.txt')] or {MARKUP!r})", MARKUP)
    )
    page = visit(app(**fake.environment()), color_scheme="dark")
    steps = page.locator("#steps")
    press(page, "Random question")
    expect(steps).to_contain_text(f"Answer: {MARKUP}")
    press(page, "Run")
    page.locator("#questions").get_by_text("answered, file missing").last.click()
    expect(steps).to_contain_text("set HF_TOKEN")
    visit.shot(page, "5-missing-dark")
    Path("mine.txt").write_text("supplied")
    with page.expect_file_chooser() as chooser:
        press(page, "Supply its file and rerun")
    chooser.value.set_files("mine.txt")
    expect(steps).to_contain_text("Answer: supplied")

    page.get_by_role("tab", name="Ask your own").click()
    page.get_by_label("Your question").fill("What does it say?")
    page.locator("#attachments input[type=file]").set_input_files("mine.txt")
    expect(page.locator("#attachments")).to_contain_text("8.0 B")
    press(page, "Ask")
    expect(page.locator("#asked")).to_contain_text("Answer: supplied")
    expect(page.get_by_role("button", name="Stop asking")).to_be_disabled()
    visit.shot(page, "6-ask-dark")
    assert page.title() == "gaia-agent" and not page.locator("img[src=x]").count()


def test_practice_is_offered_and_a_bad_key_is_explained(app, visit, model, course):
    course().failures["/questions"] = [503] * 20
    out = error("groq", 429, "tokens per day (TPD). Please try again in 2h3m.")
    fake = model(error("openai", 401, "Incorrect API key"), out, final("x"))
    page = visit(app(**fake.environment(), CONCURRENCY="1"), viewport={"width": 390, "height": 800})
    progress = page.locator("#progress")
    press(page, "Run")
    press(page, "Use the practice questions instead")
    page.get_by_label("Only the first").fill("2")
    for said in ("check what you pasted, or OPENAI_API_KEY", "Resume after", "Practice score: 0%"):
        press(page, "Run and submit")
        expect(progress).to_contain_text(said)
        visit.shot(page, f"7-phone-{said.split()[0]}")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    expect(page.get_by_role("tab", name="Check set-up")).to_be_visible()


def test_it_starts_with_no_token_and_no_space_id(app, visit, course):
    course()
    page = visit(app())
    expect(page.locator("#readiness")).to_contain_text("too weak to earn the certificate")
    expect(page.get_by_label("Practice (offline")).to_be_checked()
    expect(page.get_by_label("Only the first")).to_have_value("3")
    page.get_by_label("The course's questions").check()
    expect(page.get_by_label("Only the first")).to_have_value("0")
    page.get_by_label("Hugging Face username").fill("me")
    page.wait_for_function("localStorage.getItem('gaia-agent-0')")
    page.reload()
    expect(page.get_by_label("Hugging Face username")).to_have_value("me")
    page.get_by_role("tab", name="Check set-up").click()
    press(page, "Check keys, models, search and the course")
    expect(page.locator("#doctor")).to_contain_text("Scoring API: 3 questions.")
    visit.shot(page, "8-no-key")
