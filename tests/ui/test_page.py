"""The page in a real browser, on one's own machine."""

import socket
import threading
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import expect

from tests.fakes.course import HF_TOKEN, doubler
from tests.fakes.model import code
from tests.ui.driving import RIGHT_KEY, Caller, check_access, press

MARKUP = "<img src=x onerror=\"document.title='ran'\">"


def test_the_page_opens_on_a_later_port_when_its_own_is_taken(app, course):
    course()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        caller = Caller(app(GRADIO_SERVER_PORT=str(port)))
    assert urlsplit(caller.url).port > port
    caller.headers["Origin"] = caller.url  # as the page sends it
    assert "Next:" in caller.sees()


def test_from_no_key_to_the_certificate(app, visit, provider, course):
    at_three, go_on = threading.Event(), threading.Event()

    def reply(body):
        if "double 3" in str(body):
            at_three.set()
            go_on.wait(120)
        return doubler(body)

    api, provider.model.script[:] = course(4), [reply]
    page = visit(app(CONCURRENCY="1"))
    progress, key = page.locator("#progress"), page.get_by_label("API key")
    expect(progress).to_contain_text("Next: Paste a free Google or Groq key")
    page.get_by_role("button", name="Paste a key").press("Enter")
    expect(key).to_be_focused()
    key.fill(RIGHT_KEY)
    page.get_by_label("Hugging Face token").fill(HF_TOKEN)
    page.get_by_label("Hugging Face username").fill("me")
    page.get_by_label("Link to your code").fill("https://example.org/code")
    expect(progress).to_contain_text("Next: Press Run and submit.")
    check_access(page)
    press(page, "Run only")
    expect(progress).to_contain_text("Running… 2 of 4 answered")
    expect(key).to_be_hidden()
    page.locator("#progress .main").hover()
    check_access(page)
    assert at_three.wait(30)

    page.reload()
    expect(page.locator("#questions")).to_contain_text("step 1")
    assert RIGHT_KEY not in page.content() + page.evaluate("JSON.stringify([localStorage, sessionStorage])")
    visit.shot(page, "running")
    press(page, "Stop")
    expect(progress).to_contain_text("Stopped. 2 of 4 answered")
    expect(page.locator("#progress .main")).to_be_focused()
    go_on.set()
    page.get_by_role("button", name="Run and submit").press("Enter")
    expect(progress).to_contain_text("Score: 100%")
    expect(page.get_by_role("link", name="Get your certificate")).to_be_visible()
    assert len(provider.model.bodies) == 5 and api.submissions[0]["username"] == "me"

    page.get_by_role("button", name="What is double 1?").focus()
    page.keyboard.press("Tab"), page.keyboard.press("Enter")
    expect(page.locator("#steps .code")).to_contain_text("final_answer(2 * 2)")
    expect(page.get_by_role("button", name="What is double 2?")).to_be_focused()
    check_access(page)

    with page.expect_download() as download:
        page.get_by_role("link", name="Download this run").click()
    download.value.save_as("run.zip")
    page.get_by_role("tab", name="Runs").click()
    with page.expect_file_chooser() as chooser:
        press(page, "Upload a run (.zip)")
    chooser.value.set_files("run.zip")
    press(page, "Compare")
    expect(page.locator("#comparison")).to_contain_text("A: Course, against B: Course 2")
    page.reload()
    expect(page.locator("#comparison")).to_be_visible()
    check_access(page)
    visit.shot(page, "runs")
    page.once("dialog", lambda dialog: dialog.dismiss())
    press(page, "Delete this run")
    page.once("dialog", lambda dialog: dialog.accept())
    press(page, "Delete this run")
    expect(page.get_by_role("button", name="Course 2", exact=True)).to_be_hidden()
    assert [path.name for path in Path(".runs").glob("course*")] == ["course"]


def test_a_run_on_a_phone(app, visit, model, course):
    course(2)
    fake = model(code(f"open('made.html', 'w').write('made')\nfinal_answer({MARKUP!r})", MARKUP))
    page = visit(app(**fake.environment()), viewport={"width": 390, "height": 700}, color_scheme="dark")
    expect(page.locator("#progress .main")).to_be_in_viewport(ratio=1)
    page.get_by_role("button", name="Run only").dblclick()
    expect(page.locator("#progress")).to_contain_text("2 of 2 answered")
    expect(page.locator(".toast")).to_have_count(0)
    expect(page.locator("#steps")).to_contain_text(f"Answer: {MARKUP}")
    question = page.get_by_role("button", name="What is double 1?").bounding_box()
    assert question["x"] + question["width"] <= page.evaluate("document.documentElement.scrollWidth") <= 390
    visit.shot(page, "phone")
    assert page.title() == "gaia-agent" and not page.locator("img[src=x]").count()
