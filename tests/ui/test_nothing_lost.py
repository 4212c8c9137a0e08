"""Answers, folders and backups outlast a stop, an edit and a restart of the real app."""

import threading
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.fakes.course import HF_TOKEN, doubler
from tests.fakes.dataset import FakeDataset
from tests.fakes.model import code, error, final
from tests.platforms import needs_posix
from tests.ui.driving import Caller, press, running_app


@pytest.fixture(autouse=True)
def no_search(monkeypatch, serve):
    monkeypatch.setenv("SEARCH_BACKENDS", "searxng")
    monkeypatch.setenv("SEARXNG_URL", serve(lambda _: {"results": []}).url)


@pytest.fixture
def dataset(serve):
    fake = FakeDataset()
    fake.variables = {"RUNS_DATASET": "me/runs", "HF_TOKEN": HF_TOKEN, "HF_ENDPOINT": serve(fake).url}
    yield fake
    fake.answering.set()


@pytest.fixture
def held():
    """A script item that does not reply until the test ends. `held.reached` is set when it is asked."""
    ended = threading.Event()

    def reply(_body):
        reply.reached.set()
        ended.wait(300)
        return final("late")

    reply.reached = threading.Event()
    yield reply
    ended.set()


def choose_file(page, button, name, text):
    Path(name).write_text(text)
    with page.expect_file_chooser() as chooser:
        press(page, button)
    chooser.value.set_files(name)


@needs_posix("SIGTERM")
def test_sigterm_in_the_middle_of_a_run_makes_a_last_save(tmp_path, model, course, dataset, held):
    course(3)
    fake = model(doubler, doubler, held)
    with running_app(tmp_path, CONCURRENCY="1", **fake.environment(), **dataset.variables) as (url, process):
        Caller(url).click(do="run")
        assert held.reached.wait(120) and not dataset.files
        process.terminate()
        assert process.wait(120) == 0
    assert dataset.answers() == {"course": 2}


@pytest.mark.heavy
@needs_posix("SIGTERM")
def test_the_page_opens_while_the_hub_hangs_and_then_has_both_runs(tmp_path, visit, model, course, dataset):
    api = course(3)
    variables = model(doubler).environment() | dataset.variables
    with running_app(tmp_path, **variables) as (url, process):
        press(page := visit(url), "Run only")
        expect(page.locator("#progress")).to_contain_text("3 of 3 answered")
        process.terminate()
        process.wait(120)

    dataset.answering.clear()
    del api.questions[1:]
    with running_app(tmp_path, RUNS_DIR="wiped", **variables) as (url, process):
        page = visit(url)
        expect(page.locator("#messages")).to_contain_text("Your saved runs have not arrived")
        visit.shot(page, "hub-hangs")
        press(page, "Run only")
        expect(page.locator("#progress")).to_contain_text("1 of 1 answered")
        dataset.answering.set()
        expect(page.locator("#messages")).to_contain_text("so both are listed")
        page.get_by_role("tab", name="Runs").click()
        expect(page.get_by_role("button", name="Course (earlier)")).to_be_visible()
        visit.shot(page, "both-copies")
        process.terminate()
        process.wait(120)
    assert sorted(dataset.answers().values()) == [1, 3]


@pytest.mark.heavy
def test_an_answer_stands_after_its_file_is_replaced(app, visit, model, course, held):
    course(1, {"a.txt": b"one"})
    refusal = error("openai", 400, "This request is refused.")
    fake = model(doubler, doubler, held, refusal, approves_form=True)  # it is sent back for ignoring its file
    page = visit(app(HF_TOKEN=HF_TOKEN, PROVIDER_FALLBACK_ORDER="openai", **fake.environment()))
    progress = page.locator("#progress")
    steps = page.locator("#steps")
    press(page, "Run only")
    expect(steps).to_contain_text("Answer: 2")
    page.on("dialog", lambda dialog: dialog.accept())
    choose_file(page, "Replace its file", "other.txt", "two")
    expect(steps).to_contain_text("Working…")
    assert held.reached.wait(120)
    press(page, "Stop")
    expect(progress).to_contain_text("Stopped.")
    press(page, "Run only")
    expect(steps).to_contain_text("This request is refused")
    expect(steps).to_contain_text("Answer: 2 answered before it changed")
    visit.shot(page, "outdated")
    fake.script[:] = [final("3")]
    press(page, "Run only")
    expect(steps).to_contain_text("Answer: 3")
    expect(steps).not_to_contain_text("changed")


@pytest.mark.heavy
def test_a_follow_up_after_stop_has_the_folder(app, visit, model, course, held):
    course(1)
    clean = code("import os\nos.mkdir('cleaned')\nopen('cleaned/sales.csv', 'w').write('clean')")
    both = code("final_answer(open('sales.csv').read() + ' then ' + open('cleaned/sales.csv').read())")
    page = visit(app(**model(clean, held, both).environment()))
    page.get_by_role("tab", name="Ask").click()
    choose_file(page, "Attach files", "sales.csv", "raw")
    expect(page.locator("#composer")).to_contain_text("sales.csv")
    page.get_by_label("Your question").fill("Clean it.")
    page.keyboard.press("Enter")
    chat = page.locator("#chat")
    expect(chat).to_contain_text("os.mkdir")
    assert held.reached.wait(120)
    press(page, "Stop")
    with page.expect_download() as download:
        chat.locator(".replied").get_by_role("link", name="cleaned/sales.csv").click()
    assert (download.value.suggested_filename, download.value.path().read_text()) == ("sales.csv", "clean")
    page.get_by_label("Your question").fill("What is in both?")
    page.keyboard.press("Enter")
    expect(chat).to_contain_text("Answer: raw then clean")
    visit.shot(page, "folder")
