"""Errors about the account, or about what a key's plan or a model allows, each lead to their own way out."""

from datetime import date

import pytest

from agent.models import model_facts
from agent.models.faults import Refused, classify
from agent.models.messages import Message
from agent.models.router import Router
from agent.runtime.limits import Paused
from harness import doctor
from settings import Settings
from tests.agent.models.asking import ask
from tests.fakes.model import KEY, error
from tests.fakes.server import Reply
from ui.state import Choices
from ui.users import Users

pytestmark = pytest.mark.usefixtures("waits")
NO_WORKSPACE = "This API key is not scoped to a workspace, so this request must include the header."
MANDATORY = error("openrouter", 400, "Reasoning is mandatory for this endpoint and cannot be disabled.")


@pytest.mark.parametrize(
    ("provider", "status", "message", "code", "advice"),
    [
        ("google", 400, "Gemini API free tier is not available in your country.", None, "turn on billing"),
        ("google", 400, "User location is not supported for the API use.", "FAILED_PRECONDITION", "any VPN"),
        ("google", 400, "Accept the terms first.", "FAILED_PRECONDITION", "do as it says"),
        ("google", 403, "Your project has been denied access.", "PERMISSION_DENIED", "in a new project"),
        ("google", 403, "The API has not been used in project 12 before.", None, "turn it on"),
        ("google", 403, "Your API key was reported as leaked.", None, "make a new one"),
        ("google", 402, "Your prepayment credits are depleted.", None, "add credit"),
        ("google", 403, "Your prepayment credits are depleted.", None, "add credit"),
        ("openai", 403, "Not here.", "unsupported_country_region_territory", "any VPN"),
        ("openai", 401, "This key belongs to a closed account.", "account_deactivated", "support"),
        ("groq", 400, "Please reach out to us.", "organization_restricted", "support"),
        ("groq", 403, "Access denied. Please check your network settings.", None, "VPN or proxy"),
        ("anthropic", 400, NO_WORKSPACE, None, "ANTHROPIC_WORKSPACE_ID"),
        ("hf", 402, "You have no remaining credits.", None, "add credit"),
    ],
)
def test_an_error_about_the_account_pauses_at_once_with_its_advice(
    model, waits, provider, status, message, code, advice
):
    fake = model(error(provider, status, message, code), models=["one", "two"])
    with pytest.raises(Paused, match=advice) as pause:
        ask(fake.settings(provider))
    assert len(fake.bodies) == 1 and not waits
    assert message in str(pause.value) and "pasted" not in str(pause.value)


def test_what_a_model_wrote_is_not_read_as_news_of_the_account():
    reply = error("groq", 400, "Bad", "output_parse_failed", failed_generation="The account was suspended.")
    assert classify(reply.status, {}, reply.body).kind == "empty"


def test_another_providers_key_takes_over_from_a_blocked_account(model):
    first, second = model(error("google", 403, "Your project has been denied access.")), model("fine")
    assert ask(Settings(providers={"google": first.provider(), "groq": second.provider()})).text == "fine"


def test_a_key_that_is_known_but_not_allowed_is_not_called_mistyped(model):
    with pytest.raises(Paused, match="check its permissions"):
        ask(model(error("openai", 403, "No.")).settings())


def test_a_key_with_no_workspace_works_once_one_is_named(serve, monkeypatch):
    def handle(request):
        if request.headers["anthropic-workspace-id"] != "wrkspc_01":
            return error("anthropic", 400, NO_WORKSPACE)
        if request.path == "/v1/models":
            return {"data": [{"type": "model", "id": "claude-sonnet-5-5"}]}
        return {
            "content": [{"type": "text", "text": "fine"}],
            "usage": {"input_tokens": 1, "output_tokens": 1},
        }

    monkeypatch.setenv("ANTHROPIC_BASE_URL", serve(handle).url)
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    finding, *_ = doctor._check_models(Settings.load())
    assert finding.state == "problem" and "set ANTHROPIC_WORKSPACE_ID" in finding.text
    monkeypatch.setenv("ANTHROPIC_WORKSPACE_ID", "wrkspc_01")
    assert ask(Settings.load()).text == "fine"


def endings(fake, *questions):
    """Ask each question of one router, and return each reply's text or its error's type."""
    settings = fake.settings()
    router, found = Router(settings), []
    for question in questions:
        try:
            found.append(ask(settings, Message("user", question), router=router).text)
        except (Refused, Paused) as failure:
            found.append(type(failure))
    return found


def test_the_same_400_for_two_questions_pauses(model):
    fake = model(lambda _: error("openai", 400, f"No contract (req_{len(fake.bodies)})"), models=["m", "n"])
    assert endings(fake, "A?", "A?", "B?", "C?") == [Refused, Refused, Paused, Paused]
    assert len(fake.bodies) == 6


@pytest.mark.parametrize(
    "refusal",
    [
        error("openai", 400, "Your prompt was flagged as violating our usage policy."),
        error("openai", 400, "No.", "content_filter"),
        error("deepseek", 400, "Content Exists Risk"),
    ],
)
def test_refused_content_never_pauses(model, refusal):
    assert endings(model(refusal), "A?", "B?", "C?") == [Refused] * 3


def test_different_or_rare_400s_do_not_pause(model):
    odd, other = error("openai", 400, "Odd."), error("openai", 400, "Other.")
    assert endings(model(odd, other), "A?", "B?") == [Refused] * 2
    assert endings(model(odd, *["fine"] * 10, odd), *"ABCDEFGHIJKL")[-1] == Refused


@pytest.mark.parametrize(
    ("reasoning", "effort"),
    [
        ({"mandatory": True, "supported_efforts": ["max", "high", "medium"]}, "medium"),
        ({"mandatory": True, "supported_efforts": None}, "low"),
        ({"mandatory": False, "supported_efforts": ["high", "low"]}, "none"),
    ],
)
def test_openrouters_list_says_how_little_a_model_may_reason(model, reasoning, effort):
    fake = model("fine", models=[{"id": "x:free", "reasoning": reasoning}])
    ask(fake.settings("openrouter"))
    assert [body["reasoning"] for body in fake.bodies] == [{"effort": effort}]


@pytest.mark.parametrize(
    ("refused", "sent"), [(["none"], ["none", "low", "low"]), (["none", "low"], ["none", "low", None, None])]
)
def test_a_model_that_turns_out_to_need_reasoning_answers(model, refused, sent):
    def effort(body):
        return body.get("reasoning", {}).get("effort")

    fake = model(lambda body: MANDATORY if effort(body) in refused else "fine", models=["x:free"])
    router = Router(settings := fake.settings("openrouter"))
    assert [ask(settings, router=router).text for _ in range(2)] == ["fine"] * 2
    assert [effort(body) for body in fake.bodies] == sent


def test_a_free_mistral_key_answers_at_its_pace(model, waits):
    def limits(per_minute, remaining):
        return {"x-ratelimit-limit-req-minute": per_minute, "x-ratelimit-remaining-req-minute": remaining}

    replies = {
        "mistral-large-latest": Reply({"object": "error", "message": "No", "type": "tier_not_allowed"}, 403),
        "mistral-small-latest": Reply(
            {"object": "error", "message": "Rate limit exceeded"}, 429, limits(0, 0)
        ),
        "ministral-14b-latest": Reply({"choices": [{"message": {"content": "fine"}}]}, 200, limits(2, 0)),
    }
    fake = model(lambda body: replies[body["model"]], models=list(replies))
    router = Router(settings := fake.settings("mistral"))
    assert ask(settings, router=router, think=True).text == "fine" and not waits
    assert "reasoning_effort" not in fake.bodies[-1]
    ask(settings, router=router)
    assert len(fake.bodies) == 4 and 15 < sum(waits) <= 30


@pytest.mark.parametrize(
    ("status", "message", "kind", "limit"),
    [
        (400, "prompt too long; exceeded max context length by 512 tokens", "too_large", None),
        (400, "Input is too long for requested model.", "too_large", None),
        (400, "This model's maximum prompt length is 8192 but the request has 9000.", "too_large", 8192),
        (400, "Incorrect API key provided: xa***yz.", "key", None),
        (400, "API Key not found.", "key", None),
        (400, "invalid x-api-key", "key", None),
        (400, "Unsupported value: 'reasoning_effort' does not support 'none' here.", "must_think", None),
        (429, "20 requests per minute. Upgrade to raise your daily limit", "minute", 20),
        (429, "Too many requests. Upgrade to raise your daily limit or spending cap.", "minute", None),
        (429, "You sent over 30 requests per minute. Your plan has 1,000 per day.", "minute", 30),
        (429, "Daily limit reached. Your plan has 30 requests per minute.", "day", None),
        (429, "Exceeded RequestsPerMinutePerModel and RequestsPerDayPerModel", "day", None),
    ],
)
def test_an_errors_wording_is_read_for_its_cause(status, message, kind, limit):
    fault = classify(status, {}, error("openai", status, message).body)
    assert (fault.kind, fault.limit) == (kind, limit)


def test_a_model_with_no_system_role_gets_its_prompt_from_the_user(model):
    refusal = error("openai", 400, "'messages[0].role' does not support 'system' with this model.")
    fake = model(lambda body: refusal if body["messages"][0]["role"] == "system" else "fine")
    assert ask(fake.settings(), Message("system", "Rules"), Message("user", "Task")).text == "fine"
    assert fake.bodies[1]["messages"] == [{"role": "user", "content": "Rules\n\nTask"}]


@pytest.mark.parametrize(
    ("day", "price"), [(date(2026, 12, 31), (0.75, 3.75)), (date(2027, 1, 1), (1.5, 7.5))]
)
def test_both_of_flashs_prices_double_in_2027(model, monkeypatch, day, price):
    monkeypatch.setattr(model_facts, "date", type("Date", (), {"today": lambda: day}))
    assert Router(model("x", models=["gemini-3.8-flash"]).settings("google")).main().facts.price == price


def test_a_key_that_is_pasted_on_the_page_gets_the_workspace_too():
    user = Users(Settings(anthropic_workspace_id="wrkspc_01")).find()
    user.state.choices = Choices(key="sk-ant-example")
    assert user.run_settings().provider("anthropic").workspace_id == "wrkspc_01"
