"""The page says what to do next, and what it finds of the set-up is true."""

from pathlib import Path

import pytest

from settings import Settings
from tests.fakes.course import HF_TOKEN
from tests.fakes.model import error
from tests.fakes.server import Reply
from tests.ui.driving import RIGHT_KEY, WRONG_KEY, Tab


@pytest.fixture(autouse=True)
def api(course):
    return course(2)


def test_the_next_step_follows_what_is_given(provider):
    tab = Tab()
    assert "Next: Paste a free Google or Groq key" in tab.sees() and "Only the first 3" in tab.sees()
    for typed, step in (
        ({"key": "unknown"}, "That key's form does not show whose it is"),
        ({"key": WRONG_KEY}, "google refused its key"),
        ({"key": f' "{RIGHT_KEY}" '}, "Give your Hugging Face username"),
        ({"username": "me"}, "Give the public link"),
        ({"code_link": "https://example.org/code"}, "Press Run and submit."),
        ({"token": HF_TOKEN}, "Press Run and submit."),
    ):
        tab.type(**typed)
        assert f"Next: {step}" in tab.sees()
        assert not any(name in tab.sees() for name in ("HF_", "SPACE_ID", "_API_KEY", "Only the first"))
    tab.press("Practice")
    assert "For the certificate, choose Course" in tab.sees()
    stored = Path(".runs/.page.json")
    tab.press("Course"), tab.press("Run and submit")
    assert "Next: Collect your certificate" in tab.finish()
    assert "example.org" in stored.read_text() and RIGHT_KEY not in stored.read_text() + tab.html()


def test_another_providers_key_is_named_and_sent_nowhere(provider):
    tab = Tab(provider="groq", key=RIGHT_KEY)
    tab.click(do="run")
    assert "google" in tab.finish().lower() and "groq" in tab.sees() and "✗ Model" in tab.sees()
    assert not provider.requests


def test_a_wrong_key_in_the_settings_is_named_before_any_run(provider):
    wrong = {"google": {"api_key": WRONG_KEY}}
    assert "correct GOOGLE_API_KEY and restart" in Tab(Settings.load().but(providers=wrong)).sees()
    both = Settings.load().but(providers=wrong | {"groq": provider.model.provider()})
    assert "from groq. google refused its key." in Tab(both).sees()
    assert not provider.model.bodies


@pytest.mark.parametrize("status", [403, 503])
def test_a_key_is_not_blamed_for_other_failures(serve, status):
    server = serve(lambda request: error("openai", status, "No."))
    settings = Settings.load().but(providers={"openai": {"api_key": RIGHT_KEY, "base_url": server.url}})
    assert "refused its key" not in Tab(settings).sees() and server.requests


def test_each_check_asks_again(provider, serve, monkeypatch):
    monkeypatch.setattr("tools.web.search.SECOND_ROUND_SECONDS", 0)
    replies = [{"results": [{"title": "A", "url": "https://example.org/", "content": "a"}]}]
    search = serve(lambda request: replies[0])
    tab = Tab(Settings.load().but(searxng_url=search.url), key=RIGHT_KEY)
    tab.press("Check everything")
    assert "✓ Search" in tab.sees() and "Scoring API: 2 questions" in tab.sees()
    replies[0] = Reply(status=500)
    tab.press("Check everything")
    assert "✓ Search" not in tab.sees() and "Search:" in tab.sees()


def test_the_page_names_the_users_agent_and_asks_no_key_for_its_own_model():
    Path("mine.py").write_text(
        "import smolagents\nfrom agent import GaiaAgent\nagent = GaiaAgent(model=smolagents.Model())"
    )
    shown = Tab(Settings.load().but(my_agent="mine.py")).sees()
    assert "mine.py answers" in shown and "Next:" in shown and "Paste a free" not in shown
    assert "which is not a file" in Tab(Settings.load().but(my_agent="gone.py")).sees()


def test_an_older_tab_follows_a_newer_choice(api, provider):
    old = Tab(key=RIGHT_KEY, username="typo", code_link="https://example.org/code")
    new = old.another()
    new.type(username="me")
    old.press("Run and submit"), old.finish()
    assert api.submissions[0]["username"] == old.fields["username"] == "me"
    new.press("Forget my keys"), old.press("Course")
    assert old.fields["key"] == "" and "Forget my keys" not in old.sees()


def test_a_key_that_is_deleted_from_its_field_is_forgotten(provider):
    tab = Tab(key=RIGHT_KEY)
    tab.type(key=RIGHT_KEY[0]), tab.type(key="")
    assert "Next: Paste a free Google or Groq key" in tab.sees()


def test_a_bad_number_is_put_back_and_blocks_no_button():
    tab = Tab(limit=2)
    tab.type(limit=-1)
    assert "0 or more" in tab.sees()
    tab.press("Close")
    assert "0 or more" not in tab.sees() and tab.fields["limit"] == 2
