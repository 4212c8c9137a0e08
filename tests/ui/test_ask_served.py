"""Ask on a page that is really served: through gradio_client, and in a browser."""

import re
from pathlib import Path

import pytest
import requests
from gradio_client.exceptions import AppError
from playwright.sync_api import expect

from tests.command import ROOT
from tests.fakes.model import error, final, text_of
from tests.platforms import wine_cannot_show
from tests.ui import chat_scripts
from tests.ui.driving import check_access, press

pytestmark = wine_cannot_show("which port a process listens on")


@pytest.fixture
def fake(model, course, monkeypatch):
    course(1)
    monkeypatch.setenv("STAGES_OFF", "verify")
    return model(*chat_scripts.REPORT, approves_form=True)


def test_the_manuals_example_asks_through_gradio_client(app, fake, capsys):
    url = app(**fake.environment())
    Path("sales.csv").write_bytes(chat_scripts.SALES)
    fake.script += [chat_scripts.REPORT[-1], final("Mull")]  # the explanation is sent back once
    manual = (ROOT / "docs/reference/ask.md").read_text(encoding="utf-8")
    example = re.search(r"(?s)```python\n(from gradio_client .*?)```", manual)[1]
    names = {}
    exec(example.replace("http://127.0.0.1:7860", url), names)
    client, first = names["client"], names["first"]
    try:
        printed = capsys.readouterr().out
        assert "Oban, with 120 tons\nsales.csv Oban,120 \n" in printed and printed.endswith("Mull\n")
        assert "Which port sold most?" in text_of(fake.bodies[-1])
        assert all(f"| `{key}` |" in manual for key in first)
        assert first["sources"][1]["problem"] and "](chart.png)" in first["explanation"]
        assert Path(first["files"]["chart.png"]).read_bytes().startswith(b"\x89PNG")
        assert "<img" not in first["report"]
        assert list(client.view_api(return_format="dict")["named_endpoints"]) == ["/ask"]

        private = {"path": str(Path("sales.csv").resolve())}
        for arguments, reason in (
            ({"question": " "}, "empty"),
            ({"question": "Who?", "conversation": "../course"}, "no conversation"),
            ({"question": "Who?", "files": ["sales.csv"]}, "handle_file"),
        ):
            with pytest.raises(AppError, match=reason):
                client.predict(**arguments, api_name="/ask")

        def call(data, **headers):
            return requests.post(f"{url}/gradio_api/call/ask", json={"data": data}, headers=headers)

        for not_uploaded in (private, private | {"meta": {"_type": "gradio.FileData"}}):
            event_id = call(["Who?", [not_uploaded], False, ""]).json()["event_id"]
            assert "event: error" in requests.get(f"{url}/gradio_api/call/ask/{event_id}").text
        for headers in ({"Origin": "https://other.example"}, {"Host": "other.example"}):
            assert call(["Who?", [], False, ""], **headers).status_code == 403
        assert len(list(Path(".runs/asked").iterdir())) == 1

        fake.script[:] = [error("openai", 402, "No credit.")]
        failed = client.predict("Who?", api_name="/ask")
        assert failed["answer"] == "" and "No credit" in failed["error"]
    finally:
        client.close()


def test_ask_waits_for_an_upload_and_a_typed_question_outlasts_a_lost_connection(app, visit, fake):
    page = visit(app(**fake.environment()), viewport={"width": 390, "height": 700})
    page.get_by_role("tab", name="Ask").click()
    box = page.get_by_label("Your question")
    composer = page.locator("#composer")
    chat = page.locator("#chat")
    expect(composer).to_contain_text("Attach files")
    box.fill("Which port sold most?")
    with page.expect_event("load"):  # Gradio reloads the page once the server answers again
        page.context.set_offline(True)
        expect(page.get_by_text("Connection to the server was lost")).to_be_visible()
        page.context.set_offline(False)
    expect(box).to_have_value("Which port sold most?")

    uploads = []
    page.route("**/upload*", lambda route: uploads.append(route))
    Path("sales.csv").write_bytes(chat_scripts.SALES)

    def ask_during_an_upload():
        with page.expect_request("**/upload*"):
            with page.expect_file_chooser() as chooser:
                press(page, "Attach files")
            chooser.value.set_files("sales.csv")
        box.press("Enter")
        expect(composer).to_contain_text("Uploading sales.csv… Your question is sent when that is done.")
        return uploads.pop()

    ask_during_an_upload().fulfill(status=413, body="{}")
    expect(page.locator(".toast")).to_contain_text("The upload failed")
    assert not fake.bodies
    ask_during_an_upload().continue_()
    expect(chat).to_contain_text("Answer: Oban, with 120 tons")
    expect(box).to_have_value("")
    expect(chat.locator(".explanation")).to_contain_text(f"{chat_scripts.MARKUP} ${{7*7}} {{{{7*7}}}}")
    expect(chat.get_by_alt_text("Tons by port")).to_have_js_property("naturalWidth", 640)
    assert page.title() == "gaia-agent" and page.evaluate("document.documentElement.scrollWidth") <= 390
    check_access(page)
    visit.shot(page, "ask")

    with page.expect_download() as download:
        chat.locator(".cited").get_by_role("link", name="sales.csv").click()
    assert download.value.path().read_bytes() == chat_scripts.SALES
    with page.expect_download() as download:
        chat.get_by_role("link", name="Download as HTML").click()
    download.value.save_as("saved.html")
    page.goto(Path("saved.html").resolve().as_uri())
    expect(page.get_by_alt_text("Tons by port")).to_have_js_property("naturalWidth", 640)
    assert page.title() == "Which port sold most?"
