"""Check everything tries the user's model, and a step's reasoning is folded away."""

import re

import lxml.html
import pytest

from agent.sandbox.level import level
from settings import Settings
from tests.fakes.model import KEY, python
from tests.ui.driving import RIGHT_KEY, Tab


def obedient(body):
    last = body["messages"][-1]
    if last["role"] == "tool":
        return python(f"final_answer({last['content']})", reasoning="That is the number to give.")
    if "draw()" in last["content"]:
        return python("print(draw())")
    return python("print(6 * 7)", thought="I will multiply.", reasoning="Six sevens, but code is safer.")


@pytest.fixture
def only_the_model(provider, course, monkeypatch):
    monkeypatch.setattr("ui.setup_panel.examine", lambda settings: [])
    course(1)
    provider.model.script[:] = [obedient]
    return provider


def test_only_the_press_spends_tokens(only_the_model):
    tab = Tab(key=RIGHT_KEY)
    tab.reload()
    assert "a few hundred tokens" in tab.sees() and not only_the_model.model.bodies
    tab.press("Check everything")
    tab.reload()
    assert re.search("✓ Live .*action format “tool”", tab.sees()) and len(only_the_model.model.bodies) == 2


@pytest.mark.skipif(not level().full, reason="visitors are turned away without full confinement")
def test_a_visitor_is_checked_with_their_own_key_and_not_the_owners_format(
    only_the_model, model, monkeypatch
):
    monkeypatch.setenv("SYSTEM", "spaces")
    monkeypatch.setenv("SPACE_ID", "owner/agent")
    monkeypatch.setattr("gradio.LoginButton", lambda **_: None)
    owners = model("unused")
    providers = {"openai": owners.provider(), "groq": {"api_key": KEY, "protocol": "responses"}}
    settings = Settings.load().but(providers=providers, action_format="json")
    tab = Tab(settings, name="visitor", key="gsk_0123456789abcdef")
    tab.press("Check everything")
    assert "action format “tool” and protocol “chat”" in tab.sees() and not owners.server.requests
    posts = [sent for sent in only_the_model.requests if sent.body]
    assert [sent.headers["Authorization"] for sent in posts] == ["Bearer gsk_0123456789abcdef"] * 2


def test_reasoning_is_folded_away(only_the_model):
    tab = Tab(key=RIGHT_KEY)
    tab.press("Run only"), tab.finish()
    (fold,) = lxml.html.fromstring(tab.html()).xpath("//details[contains(., 'Six sevens')]")
    assert "Reasoning" in fold.find("summary").text and "open" not in fold.attrib
