"""doctor --live takes two steps with the user's model, and says what works."""

import json
import re
import threading
from pathlib import Path

import pytest

import cli
from agent.models.router import Router
from harness.live_check import check_live
from settings import Settings
from tests.fakes.model import KEY, code, completion, error, python
from tests.fakes.strict import StrictProvider

DRAW = "print(draw())"
NO_TOOLS = error("openai", 400, "This model does not support tools.")
GEMINI = ("gemini-3.8-flash", "gemini-3.5-flash-lite")


def next_code(body):
    """The code of a model that does as it is asked."""
    result = re.search(r'(?:"|Observation:\\n)(\d{5})["\\]', json.dumps(body))
    return f"final_answer({result[1]})" if result else DRAW


def calling(model, body):
    return [next_code(body)]


def in_json(body):
    return json.dumps({"thought": "", "code": next_code(body)})


def only(settings):
    (finding,) = check_live(settings)
    return finding.state, finding.text


def remembered(settings):
    return Router(settings).main().formats.current


@pytest.mark.parametrize("protocol", ["chat", "responses", "messages", "gemini"])
def test_two_small_requests_show_the_format_and_the_protocol(serve, protocol):
    fake = StrictProvider(serve, calling)
    state, text = only(fake.settings(protocol))
    assert (state, len(fake.bodies), fake.refusals) == ("ok", 2, [])
    assert all(part in text for part in ("“tool”", f"“{protocol}”", "went back as it came", "220 tokens"))
    assert "signature1" in json.dumps(fake.bodies[1]) and len(json.dumps(fake.bodies[1])) < 1600


def test_the_models_code_is_not_run(model):
    fake = model(python("open('ran', 'w')"), lambda body: python(next_code(body)))
    assert only(fake.settings())[0] == "ok" and not Path("ran").exists()


@pytest.mark.parametrize("failure", [NO_TOOLS, completion("", "malformed_function_call")])
def test_it_finds_out_afresh_and_remembers(model, failure):
    fake = model(lambda body: failure if "tools" in body else in_json(body))
    state, text = only(fake.settings())
    assert state == "ok" and "“json”" in text and "On the way" in text
    assert remembered(fake.settings()) == "json"

    fake.script[:] = [error("openai", 401, "Incorrect API key")]
    assert only(fake.settings())[0] == "problem" and remembered(fake.settings()) == "json"

    fake.script[:] = [lambda body: python(next_code(body))]
    assert "“tool”" in only(fake.settings())[1] and remembered(fake.settings()) == "tool"


def test_a_fence_beside_the_tool_is_named(model):
    state, text = only(model(lambda body: code(next_code(body))).settings())
    assert state == "ok" and "wrote a fence" in text


def test_reasoning_that_is_refused_is_named(serve):
    fake = StrictProvider(serve, calling, error("google", 400, "Corrupted thought signature."), calling)
    state, text = only(fake.settings("gemini"))
    assert state == "ok" and "reasoning is refused" in text


@pytest.mark.parametrize(
    ("script", "settings", "state", "words"),
    [
        ([error("openai", 401, f"Incorrect API key {KEY}")], {}, "problem", "OPENAI_API_KEY"),
        ([error("openai", 402, "No credit")], {}, "problem", "add credit"),
        ([error("openai", 503, "Down")], {}, "problem", "Check OPENAI_BASE_URL"),
        ([error("groq", 429, "requests per minute (RPM). Please try again in 50s.")], {}, "problem", "50 s"),
        ([NO_TOOLS], {"action_format": "tool"}, "problem", "Unset ACTION_FORMAT"),
        (["I cannot run code."], {}, "problem", "“I cannot run code.”. Try ACTION_FORMAT=text"),
        ([python(DRAW)], {}, "problem", "and wrote “print(draw())”"),
        ([python("n = draw()"), python("final_answer(n)")], {}, "warning", "not known whether"),
    ],
)
def test_a_failure_comes_with_its_fix_after_few_requests(model, script, settings, state, words):
    fake = model(*script)
    found_state, text = only(fake.settings(**settings))
    assert found_state == state and words in text and KEY not in text
    assert len(fake.bodies) <= 2


def test_a_silent_model_is_not_waited_for(model):
    over = threading.Event()
    state, text = only(model(lambda body: (over.wait(30), "late")[1]).settings(model_timeout_seconds=0.3))
    over.set()
    assert state == "problem" and re.search("did not finish|does not answer", text)


@pytest.mark.parametrize(
    ("offered", "settings", "asked"),
    [
        (GEMINI, {}, ["gemini-3.5-flash-lite"] * 2),
        (GEMINI, {"llm_model": "gemini-3.8-flash"}, ["gemini-3.8-flash"] * 2),
        (GEMINI, {"google_free_key": False}, ["gemini-3.8-flash"] * 2),
        (GEMINI[:1], {}, []),
    ],
)
def test_a_free_keys_strong_requests_are_spent_only_on_a_named_model(serve, offered, settings, asked):
    fake = StrictProvider(serve, calling, models=offered)
    state, _ = only(fake.settings("gemini", "google").but(**settings))
    assert [body["model"] for body in fake.bodies] == asked and state == ("ok" if asked else "warning")


def test_no_strong_model_stands_in_for_a_cheap_one_that_fails(serve):
    fake = StrictProvider(serve, error("google", 404, "The model is not found."), models=GEMINI)
    assert only(fake.settings("gemini", "google"))[0] == "problem"
    assert {body["model"] for body in fake.bodies} == {"gemini-3.5-flash-lite"}


def test_each_provider_is_checked_by_itself(model):
    first = model(error("openai", 401, "Incorrect API key"), models=("a", "b"))
    second = model(lambda body: python(next_code(body)), models=("c", "d"))
    providers = {"openai": first.provider(), "groq": second.provider(model="d,c")}
    findings = check_live(Settings(providers=providers, llm_model="b", llm_extra_body='{"seed": 1}'))
    assert [(one.subject, one.state) for one in findings] == [
        ("Live (openai)", "problem"),
        ("Live (groq)", "ok"),
    ]
    assert [(body["model"], body.get("seed")) for body in first.bodies + second.bodies] == [
        ("b", 1),
        ("d", None),
        ("d", None),
    ]


def test_what_cannot_be_checked_says_so(monkeypatch):
    monkeypatch.setattr("agent.models.embedded.chat", lambda *_: pytest.fail("a model was loaded"))
    assert only(Settings(detect_local_servers=False))[0] == "warning"
    assert only(Settings(external_agent="theirs.py:answer"))[0] == "warning"
    assert "Set GROQ_API_KEY" in only(Settings(llm_provider="groq"))[1]


@pytest.mark.parametrize(
    ("given", "subject"),
    [
        ("OpenAIModel('mine', api_base=url, api_key='unused')", "Live (custom)"),
        ("RouterModel(Settings(groq_base_url=url, groq_model='mine'))", "Live (groq)"),
    ],
)
def test_the_model_of_the_users_own_agent_is_checked(model, given, subject):
    fake = model(lambda body: code(next_code(body)))
    providers_model = model("unused")
    Path("mine.py").write_text(
        "from smolagents import OpenAIModel\nfrom agent import GaiaAgent\nfrom settings import Settings\n"
        f"from agent.runtime.router_model import RouterModel\nurl = {fake.url!r}\nagent = GaiaAgent(model={given})"
    )
    (finding,) = check_live(providers_model.settings(my_agent="mine.py"))
    assert (finding.subject, finding.state) == (subject, "ok")
    assert [body["model"] for body in fake.bodies] == ["mine"] * 2 and not providers_model.bodies


def test_only_the_flag_spends_and_a_failure_is_the_exit_status(model, monkeypatch, capsys):
    monkeypatch.setattr("cli.check.examine", lambda settings: [])
    fake = model(lambda body: python(next_code(body)))
    for name, value in fake.environment().items():
        monkeypatch.setenv(name, value)
    assert cli.main(["doctor"]) == 0 and not fake.bodies
    assert cli.main(["doctor", "--live"]) == 0 and "ok      Live (openai): fake:" in capsys.readouterr().out
    fake.script[:] = ["No."]
    assert cli.main(["doctor", "--live"]) == 1
