"""On a Space, what a browser tab holds stays with the account that the tab was opened under."""

import contextlib
import json
import shutil
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import requests
from playwright.sync_api import expect

from agent.sandbox.level import level
from tests.command import ROOT
from tests.fakes.model import code
from tests.fakes.openid import FakeOpenId
from tests.ui.driving import Caller, forked_app, press, sign_in

pytestmark = pytest.mark.skipif(not level().full, reason="visitors are turned away without full confinement")

KEY, QUESTION, CONTENT = "AIza-alices-0123456789", "What is in my diary?", "alice's secret"
READ_ATTACHMENTS = code("import glob\nfinal_answer([open(name).read() for name in glob.glob('*.txt')])")


@pytest.fixture
def space(tmp_path, serve, model, course):
    class Space:
        openid, provider, url = FakeOpenId(serve), model(READ_ATTACHMENTS), ""

        def restart(self):
            stack.close()
            variables = self.openid.environment("owner") | {"FAKE_PROVIDERS_URL": self.provider.url}
            self.url = stack.enter_context(forked_app(tmp_path, **variables))

        def sign_in(self, page, name):
            self.openid.next_user = name
            press(page, "Sign in with Hugging Face")
            expect(page.get_by_role("button", name=f"Logout ({name})")).to_be_visible()

        def new_tab(self, page):
            tab = page.context.new_page()
            tab.goto(self.url)
            return tab

    course()
    with contextlib.ExitStack() as stack:
        started = Space()
        started.restart()
        yield started


def fill_in(page):
    Path("diary.txt").write_text(CONTENT)
    page.get_by_role("tab", name="Run", exact=True).click()
    page.get_by_label("API key").fill(KEY)
    page.get_by_role("tab", name="Ask").click()
    page.get_by_label("Your question").fill(QUESTION)
    with page.expect_file_chooser() as chooser:
        press(page, "Attach files")
    chooser.value.set_files("diary.txt")
    expect(page.locator("#composer")).to_contain_text("diary.txt")


def ask(page):
    press(page, "Ask")
    expect(page.locator("#chat")).to_contain_text(f"Answer: {CONTENT}")


def expect_cleared(page, login_button):
    expect(page.get_by_role("button", name=login_button)).to_be_visible()
    assert not page.evaluate("[...document.querySelectorAll('[type=password]')].some((key) => key.value)")
    page.get_by_role("tab", name="Ask").click()
    expect(page.get_by_label("Your question")).to_have_value("")
    assert "diary" not in page.content() and CONTENT not in page.content()


def test_a_tab_is_cleared_when_its_login_changes(space, visit):
    first = visit(space.url)
    space.sign_in(first, "alice")
    fill_in(first)
    second = space.new_tab(first)
    expect(second.get_by_role("button", name="Logout (alice)")).to_be_visible()
    second.reload()
    ask(first)  # a second tab of the same account, and its reload, cost the first nothing

    press(second, "Logout (alice)")
    expect_cleared(first, "Sign in with Hugging Face")
    first.get_by_label("Your question").fill(QUESTION)
    space.sign_in(second, "bob")
    expect_cleared(first, "Logout (bob)")

    # The login changes with no other tab to tell this one.
    second.close()
    fill_in(first)
    (cookie,) = [cookie for cookie in first.context.cookies() if cookie["name"] == "session"]
    cookies, _ = sign_in(space.url, space.openid, "carol")
    first.context.add_cookies([cookie | {"value": cookies["session"]}])
    expect_cleared(first, "Logout (carol)")


def test_a_tab_that_was_not_cleared_is_refused_even_after_a_restart(space):
    alice, bob = (Caller(space.url, space.openid, name) for name in ("alice", "bob"))
    alice.fields = {"key": KEY, "text": QUESTION}
    asked = alice.join("act", None, *alice.values(), click={"do": "dismiss"})
    assert asked.ok
    path, headers, body = urlsplit(asked.url).path, alice.headers, json.loads(asked.request.body)
    body["event_data"]["click"]["do"] = "ask"

    def statuses():
        return {
            requests.post(space.url + path, json=body, headers=sent, cookies=cookies).status_code
            for sent, cookies in ((headers, bob.cookies), (headers, {}), ({}, bob.cookies))
        }

    assert statuses() == {409}
    space.restart()
    assert statuses() == {409}
    assert not space.provider.server.requests and not Path(".runs/users/bob").exists()


def test_uploads_and_sessions_are_closed_to_other_accounts(space):
    alice, bob, stranger = (Caller(space.url, space.openid, name) for name in ("alice", "bob", None))
    path = alice.upload("diary.txt", CONTENT)

    def ask_about(caller, path):
        click = {"do": "attach", "files": [{"name": "diary.txt", "path": path}]}
        return caller.join("act", None, *caller.values(), click=click).status_code

    for other in (bob, stranger):
        assert ask_about(other, path) == ask_about(other, path.replace("/diary", "/./diary")) == 403
        assert other.get(f"/gradio_api/file={path}").status_code == 403
    assert ask_about(alice, path) == 200
    for other in (bob, stranger):
        other.session = alice.session
        assert other.join("check").status_code == 409
        assert other.get(f"/gradio_api/queue/data?session_hash={alice.session}").status_code == 409
        assert other.get(f"/gradio_api/heartbeat/{alice.session}").status_code == 409
        assert other.get(f"/gradio_api/call/ask/{alice.session}").status_code == 403

    shutil.copytree(ROOT / "tests/release/03b55d1/chat", ".runs/users/alice/asked/chat")
    assert "Save the trees" in alice.get("/download?chat=chat&as=md").text
    for other in (bob, stranger):
        for name in ("chat", "../../alice/asked/chat"):
            assert other.get(f"/download?chat={name}&as=html").status_code == 403
    assert "ask" not in alice.events

    bob.session = "None"  # which must not be taken for a request that has no session
    assert bob.upload("diary.txt", CONTENT) == path  # Gradio stores equal files once
    assert ask_about(bob, path) == ask_about(alice, path) == 200
    assert {bob.post("/gradio_api/queue/join", data=body).status_code for body in ("[]", "{", b"\xff")} == {
        400
    }
    bob.headers = alice.headers
    assert bob.post("/gradio_api/upload", files={"files": b"x"}).status_code == 409
