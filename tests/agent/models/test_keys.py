"""Whose a key is, and what each provider is sent."""

import json

import pytest

from agent.models import catalogue
from agent.models.faults import ModelError
from agent.models.messages import Message
from agent.runtime.limits import Paused
from settings import Settings, UserError
from tests.agent.models.asking import ask
from tests.fakes.model import KEY, completion, error
from tests.fakes.server import Reply

pytestmark = pytest.mark.usefixtures("waits")
DEEPSEEK = "sk-" + "0a" * 16
PNG = b"\x89PNG picture"


@pytest.mark.parametrize(
    ("key", "owner"),
    [
        ("AQ.Ab8-example", "google"),
        (' "AIzaExample" ', "google"),
        ("“gsk_example”", "groq"),
        ("sk-ant-api03-example", "anthropic"),
        (DEEPSEEK, "deepseek"),
        ("sk-proj-example", "openai"),
        ("sk-or-v1-example", "openrouter"),
        ("csk-example", "cerebras"),
    ],
)
def test_a_keys_form_names_its_provider(key, owner):
    assert catalogue.provider_of(key) == catalogue.provider_of(key, owner) == owner
    with pytest.raises(UserError, match=f"key for {owner}, not for mistral"):
        catalogue.provider_of(key, "mistral")


@pytest.mark.parametrize("key", ["sk-could-be-anyones", "Ab3" * 10 + "xy"])
def test_an_unclear_key_goes_only_where_the_user_says(key):
    with pytest.raises(UserError, match="Choose its provider"):
        catalogue.provider_of(key)
    assert catalogue.provider_of(key, "mistral") == "mistral"


def test_a_key_under_the_wrong_name_is_sent_nowhere(model, monkeypatch):
    fake, rows = model("fine"), catalogue.providers()
    monkeypatch.setitem(
        rows, "openai", rows["openai"].model_copy(update={"base_url": fake.url, "protocol": "chat"})
    )
    with pytest.raises(Paused, match=r"holds a key for anthropic\. Set ANTHROPIC_API_KEY"):
        ask(Settings(openai_api_key="sk-ant-example"))
    assert fake.server.requests == []
    assert ask(Settings(openai_api_key="sk-ant-example", openai_base_url=fake.url)).text == "fine"


def test_quotes_and_spaces_around_a_key_do_no_harm(model, monkeypatch):
    fake = model("fine")
    monkeypatch.setenv("GROQ_BASE_URL", fake.url)
    monkeypatch.setenv("GROQ_API_KEY", f"' {KEY}' ")
    assert ask(Settings.load()).text == "fine"
    assert fake.server.requests[-1].headers["Authorization"] == f"Bearer {KEY}"


@pytest.mark.parametrize(
    ("provider", "name", "sent"),
    [
        ("mistral", "mistral-small-latest", {"reasoning_effort": "high"}),
        ("deepseek", "deepseek-flash", {"thinking": {"type": "enabled"}}),
        ("anthropic", "claude-sonnet-5-5", {"reasoning_effort": "medium"}),  # a gateway in OpenAI's form
    ],
)
def test_a_new_provider_needs_only_its_key(model, monkeypatch, provider, name, sent):
    fake, events = model("fine", models=["other", name]), []
    monkeypatch.setenv(f"{provider.upper()}_BASE_URL", fake.url)
    assert not catalogue.any_set_up(Settings.load())
    monkeypatch.setenv(f"{provider.upper()}_API_KEY", KEY)
    assert ask(Settings.load(), think=True, events=events).text == "fine"
    assert fake.bodies[0].items() >= {"model": name, **sent}.items() and events[0]["cost"] > 0
    assert ("temperature" in fake.bodies[0]) == (provider != "anthropic")


def test_azure_takes_its_usual_variables(serve, monkeypatch):
    server = serve(lambda request: completion("fine") if request.method == "POST" else {"data": []})
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", KEY)
    with pytest.raises(Paused, match="AZURE_BASE_URL"):
        ask(Settings.load())
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", f"{server.url}/")
    monkeypatch.setenv("AZURE_OPENAI_DEPLOYMENT", "mine")
    assert ask(Settings.load()).text == "fine"
    request = server.requests[-1]
    assert (request.path, request.headers["api-key"]) == ("/openai/v1/chat/completions", KEY)
    assert request.json["model"] == "mine" and "max_completion_tokens" in request.json


def claude(serve, *replies):
    """A fake of Anthropic's own API, and settings that give its address as its SDK takes it."""
    script = list(replies)

    def handle(request):
        if request.headers["anthropic-version"] != "2023-06-01" or request.headers["x-api-key"] != KEY:
            return Reply({"type": "error", "error": {"type": "authentication_error", "message": "no"}}, 401)
        listed = {"data": [{"type": "model", "id": "claude-sonnet-5-5", "max_input_tokens": 500_000}]}
        return listed if request.path == "/v1/models" else script.pop(0)

    server = serve(handle)
    return server, Settings(anthropic_base_url=server.url, anthropic_api_key=KEY)


def said(text, reason="end_turn"):
    usage = {"input_tokens": 100, "cache_read_input_tokens": 8000, "cache_creation_input_tokens": 400}
    usage |= {"output_tokens": 50, "output_tokens_details": {"thinking_tokens": 30}}
    content = [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": text}]
    return {"type": "message", "content": content, "stop_reason": reason, "usage": usage}


def test_claude_gets_a_native_request_with_its_prefix_marked(serve):
    (server, settings), events = claude(serve, said("fine")), []
    messages = Message("system", "Rules"), Message("user", "See", [PNG])
    settings = settings.but(action_format="text")
    assert ask(settings, *messages, wants_code=True, events=events).text == "fine"
    request, mark = server.requests[-1], {"cache_control": {"type": "ephemeral"}}
    source = {"type": "base64", "media_type": "image/png", "data": "iVBORyBwaWN0dXJl"}
    assert request.path == "/v1/messages"
    assert request.json == {
        "model": "claude-sonnet-5-5",
        "max_tokens": 16_000,
        "output_config": {"effort": "low"},
        "stop_sequences": ["\nObservation:"],
        "system": [{"type": "text", "text": "Rules", **mark}],
        "messages": [
            {
                "role": "user",
                "content": [{"type": "text", "text": "See"}, {"type": "image", "source": source, **mark}],
            }
        ],
    }
    [event] = events
    assert (event["input_tokens"], event["cached_tokens"], event["reasoning_tokens"]) == (8500, 8000, 30)
    assert event["cost"] == pytest.approx((100 * 2 + 8000 * 0.1 + 400 * 2.5 + 50 * 10) / 1e6)


def test_claudes_own_errors_are_understood(serve):
    def failure(status, kind, message):
        return Reply({"type": "error", "error": {"type": kind, "message": message}}, status)

    overloaded = failure(529, "overloaded_error", "Overloaded")
    assert ask(claude(serve, overloaded, said("", "refusal"), said("fine"))[1]).text == "fine"
    with pytest.raises(Paused, match="add credit"):
        ask(claude(serve, failure(400, "invalid_request_error", "Your credit balance is too low."))[1])


def test_other_providers_are_asked_to_cache_in_their_own_way(model):
    fake, start = model("fine"), [Message("system", "Rules"), Message("user", "Task")]
    later = [*start, Message("assistant", "Step"), Message("user", "Output")]
    for messages in (start, later):
        ask(fake.settings("mistral"), *messages, wants_code=True)
    assert fake.bodies[0]["prompt_cache_key"] == fake.bodies[1]["prompt_cache_key"]
    for name, marks in (("anthropic/claude-sonnet-5-5", 2), ("x:free", 0)):
        ask(fake.settings("openrouter", llm_model=name), *later, wants_code=True)
        assert json.dumps(fake.bodies[-1]).count("cache_control") == marks


@pytest.mark.parametrize(
    ("usage", "output", "reasoning"),
    [
        (
            {
                "prompt_tokens_details": {"cached_tokens": 900},
                "completion_tokens_details": {"reasoning_tokens": 60},
            },
            100,
            60,
        ),
        ({"prompt_cache_hit_tokens": 900, "total_tokens": 1160}, 160, 60),
    ],
)
def test_cached_and_reasoning_tokens_are_recorded_and_priced(model, solve, usage, output, reasoning):
    reply = completion("FINAL ANSWER: 1", usage=(1000, 100))
    reply["usage"] |= usage
    result = solve(model(reply).settings(llm_model="gpt-6-luna"))
    assert (result.usage.cached_tokens, result.output_tokens, result.usage.reasoning_tokens) == (
        900,
        output,
        reasoning,
    )
    assert result.cost == pytest.approx((100 * 0.1 + 900 * 0.01 + output * 0.5) / 1e6)


@pytest.mark.parametrize("name", ["m", "gemini-3.8-flash"])
def test_temperature_and_extra_fields_reach_the_request(model, monkeypatch, name):
    fake = model("fine")
    variables = {"TEMPERATURE": "0", "LLM_EXTRA_BODY": '{"seed": 7, "stop": null}', "LLM_MODEL": name}
    for variable, value in (variables | fake.environment()).items():
        monkeypatch.setenv(variable, value)
    ask(Settings.load(), wants_code=True, varied=True)
    assert (fake.bodies[0]["temperature"], fake.bodies[0]["seed"]) == (0, 7) and "stop" not in fake.bodies[0]


def test_extra_fields_are_never_dropped_silently_or_sent_to_a_fallback(model):
    first, second = model(error("openai", 400, "Unsupported parameter", param="stop")), model("fine")
    settings = first.settings(llm_extra_body={"stop": ["x"]})
    with pytest.raises(ModelError, match="LLM_EXTRA_BODY"):
        ask(settings)
    ask(settings.but(providers={"openai": first.provider(), "groq": second.provider()}))
    assert "stop" not in second.bodies[0]
    with pytest.raises(UserError, match="LLM_EXTRA_BODY is not valid: it must be a JSON object"):
        settings.but(llm_extra_body="seed=7")


@pytest.mark.parametrize(
    "refusal", [error("groq", 404, "No such model", "model_not_found"), error("groq", 429, "per day (TPD)")]
)
def test_a_named_model_is_replaced_only_if_fallback_is_on(model, refusal):
    fake = model(lambda body: refusal if body["model"] == "mine" else "fine", models=["openai/gpt-oss-20b"])
    settings = fake.settings("groq", llm_model="mine")
    with pytest.raises(Paused, match="groq/mine"):
        ask(settings.but(provider_fallback_enabled=False))
    assert [body["model"] for body in fake.bodies] == ["mine"]
    assert ask(settings).text == "fine"
