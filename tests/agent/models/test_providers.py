"""Every way that a provider says no, in its own error shape."""

import time

import pytest

from agent import GaiaAgent
from agent.models import catalogue, router, transport
from agent.models.faults import classify
from agent.models.messages import Message, Request
from agent.models.pacer import Pacer
from agent.runtime.events import Trace
from agent.runtime.limits import Limits, Spending
from agent.task import Question
from settings import Settings, UserError
from tests.agent.models.asking import ask
from tests.fakes.model import KEY, code, completion, error, final, text_of
from tests.fakes.server import Reply

HOSTED = ["openai", "groq", "cerebras", "google", "openrouter", "hf"]


def quota(name):
    return {"details": [{"violations": [{"quotaId": name, "quotaValue": "15"}]}, {"retryDelay": "7s"}]}


TPD = "Rate limit reached on tokens per day (TPD): Limit 200000, Used 199000. Please try again in 9m38.016s."
OUT = {
    "openai": error("openai", 429, "You exceeded your current quota", "insufficient_quota"),
    "groq": error("groq", 429, TPD, "rate_limit_exceeded"),
    "cerebras": error("cerebras", 402, "Payment required", "payment_required"),
    "google": error("google", 429, "Quota exceeded", "RESOURCE_EXHAUSTED", **quota("RequestsPerDayPerModel")),
    "openrouter": Reply(error("openrouter", 429, "Rate limit exceeded: free-models-per-day").body, 200),
    "hf": error("hf", 402, "You have exceeded your monthly included credits"),
}


pytestmark = pytest.mark.usefixtures("waits")


@pytest.mark.parametrize("provider", HOSTED)
def test_a_minutes_limit_waits_as_long_as_told(model, waits, provider):
    busy = error(provider, 429, "Too many requests this minute", headers={"Retry-After": 2})
    assert ask(model(busy, busy, busy, "fine").settings(provider, llm_model="m")).text == "fine"
    assert sum(waits) == pytest.approx(6, abs=0.5)


@pytest.mark.parametrize("provider", HOSTED)
def test_a_used_up_provider_hands_over_in_mid_question(model, solve, provider):
    first, second = model(code("n = 57; print('noted')"), OUT[provider]), model(code("final_answer(n + 1)"))
    providers = {provider: first.provider(model="m"), "ollama": second.provider(context_length=32000)}
    result = solve(Settings(providers=providers))
    assert (result.answer, result.models) == ("58", (f"{provider}/m", "ollama/fake"))
    assert second.last_message() == "Observation:\nnoted" and len(first.bodies) == 2


@pytest.mark.parametrize("provider", HOSTED)
def test_with_nothing_left_it_pauses_and_never_falls_to_the_embedded_model(model, solve, provider):
    result = solve(model(OUT[provider]).settings(provider, llm_model="m"))
    assert (result.stop_reason, result.answer) == ("paused", "")
    assert (
        "Resume after 20" if provider in ("groq", "google", "openrouter") else "add credit"
    ) in result.error


def test_failover_can_be_switched_off(model, solve):
    first, second = model(OUT["openai"]), model(final(1))
    settings = Settings(providers={"openai": first.provider(), "groq": second.provider()})
    assert solve(settings.but(provider_fallback_enabled=False)).stop_reason == "paused"
    assert not second.bodies


def test_a_long_wait_takes_a_free_slot_instead(model, waits):
    busy = error("groq", 429, "Rate limit", headers={"Retry-After": 40})
    fake = model(lambda body: busy if body["model"] == "a" else "fine")
    assert ask(fake.settings("groq", llm_model="a,b")).text == "fine" and not waits


@pytest.mark.parametrize(
    ("provider", "refusal"),
    [
        (
            "groq",
            error("groq", 413, "Request too large on tokens per minute (TPM): Limit 6000, Requested 14290"),
        ),
        (
            "openai",
            error(
                "openai", 429, "Request too large for m on tokens per min (TPM): Limit 6000, Requested 9000"
            ),
        ),
        (
            "openai",
            error("openai", 400, "This model's maximum context length is 6000 tokens. You sent 14290."),
        ),
        (
            "google",
            error("google", 400, "Input (14290) exceeds the maximum number of tokens allowed (6000)."),
        ),
        ("llamacpp", error("llamacpp", 400, "too long", type="exceed_context_size_error", n_ctx=6000)),
        ("hf", Reply("<html>Payload Too Large</html>", 413)),
    ],
)
def test_an_overflow_shrinks_the_request_and_is_remembered(model, solve, provider, refusal):
    steps, refused = [code("print('some words here\\n' * 3000)"), code("print(2)"), final(58)], []

    def reply(body):
        if len(text_of(body)) / 4 + body["max_tokens"] > 6000:
            return refused.append(len(steps)) or refusal
        return steps.pop(0)

    assert solve(model(reply).settings(provider, llm_model="m")).answer == "58"
    assert 1 not in refused and (len(refused) == 1 or provider == "hf")


@pytest.mark.parametrize("name", ["stop", "temperature", "max_tokens"])
def test_a_refused_parameter_is_dropped_for_good(model, solve, name):
    steps, refusal = (
        [code("print(1)"), final(58)],
        error("openai", 400, f"Unsupported parameter: '{name}'", param=name),
    )
    fake = model(lambda body: refusal if name in body else steps.pop(0))
    assert solve(fake.settings(action_format="text")).answer == "58" and len(fake.bodies) == 3


def test_list_shaped_content_is_flattened_for_good(model, solve):
    draw = "from PIL import Image\nImage.new('RGB', (40, 40)).save('a.png')\nlook('a.png')"
    steps, refusal = (
        [code(draw), code("print(1)"), final(58)],
        error("groq", 400, "messages[3].content must be a string"),
    )
    fake = model(
        lambda body: (
            refusal if any(isinstance(m["content"], list) for m in body["messages"]) else steps.pop(0)
        )
    )
    assert solve(Settings(providers={"groq": fake.provider(vision=True)})).answer == "58"
    assert len(fake.bodies) == 4 and "could not be shown" in fake.last_message(2)


@pytest.mark.parametrize(("status", "name"), [(404, "model_not_found"), (400, "model_decommissioned")])
def test_a_retired_model_gives_way_to_a_listed_one(model, solve, status, name):
    gone = error("groq", status, "It is no more", name)
    fake = model(
        lambda body: gone if body["model"] == "old" else final(58),
        models=["whisper-large-v3", "openai/gpt-oss-20b"],
    )
    assert solve(Settings(providers={"groq": fake.provider(model="old")})).models == (
        "groq/openai/gpt-oss-20b",
    )
    assert "GROQ_MODEL" in solve.of("fault")[0]["text"]


def test_an_outage_is_retried_and_then_fails_only_the_question(model, solve, waits):
    fake = model(error("google", 503, "Overloaded", "UNAVAILABLE"))
    result = solve(Settings(providers={"google": fake.provider(model="m", max_retries=2)}))
    assert (result.stop_reason, len(fake.bodies)) == ("exception", 3) and sum(waits) < 4


@pytest.mark.parametrize(
    ("reply", "kind", "wait", "limit"),
    [
        (
            error("google", 429, "Quota", "RESOURCE_EXHAUSTED", **quota("RequestsPerMinutePerModel")),
            "minute",
            7,
            15,
        ),
        (error("google", 429, "Quota exceeded, limit: 0. Please retry in 3s"), "retired", None, None),
        (error("google", 400, "API key not valid. Please pass a valid API key."), "key", None, None),
        (error("groq", 429, TPD), "day", 578.016, None),
        (
            error("groq", 429, "on tokens per minute (TPM): Limit 8000. Please try again in 420ms."),
            "minute",
            0.42,
            8000,
        ),
        (error("cerebras", 429, "Tokens per hour limit exceeded", "token_quota_exceeded"), "day", None, None),
        (
            error("openrouter", 402, "You requested 16000 tokens, but can only afford 4290"),
            "too_large",
            None,
            4290,
        ),
        (error("openai", 400, "max_tokens is too large: it supports at most 4096"), "too_large", None, 4096),
        (error("groq", 400, "Parsing failed", "output_parse_failed"), "empty", 0, None),
        (error("google", 400, "API key expired. Please renew the API key."), "key", None, None),
        (error("google", 429, "Your prepayment credits are depleted."), "credit", None, None),
        (Reply("<div style='background-image: none'>Bad gateway</div>", 502), "outage", None, None),
        (error("openai", 400, "Your prompt was flagged"), "refused", None, None),
    ],
)
def test_faults_are_classed_by_status_and_fields(reply, kind, wait, limit):
    fault = classify(reply.status, {}, reply.body)
    assert (fault.kind, fault.wait, fault.limit) == (kind, wait and pytest.approx(wait), limit)


def test_the_pacer_learns_from_headers_and_queues_workers():
    pacer = Pacer()
    assert pacer.delay(10**6) == 0
    pacer.read({"x-ratelimit-limit-tokens": "6000", "x-ratelimit-remaining-tokens": "3000"})
    assert [pacer.book(3000) for _ in range(3)] == pytest.approx([0, 30, 60], abs=1)


def test_runs_on_one_key_share_a_pacer(model):
    settings = model("x").settings()
    first, second = GaiaAgent(settings), GaiaAgent(settings)
    assert first.model.router.main().pacer is second.model.router.main().pacer


def test_a_request_interval_is_kept(model, solve, waits):
    solve(Settings(providers={"openai": model(code("1"), final(1)).provider(request_interval=30)}))
    assert len(waits) == 1 and 20 < waits[0] <= 30


def test_a_roomier_provider_is_preferred_to_shrinking(model, solve):
    small = model(code("print('word ' * 300)"), code("print('other ' * 300)"), code("print('more ' * 300)"))
    large = model(final(58))
    providers = {"openai": small.provider(context_length=2200), "groq": large.provider()}
    assert solve(Settings(providers=providers)).answer == "58"
    assert "Shortened" not in text_of(large.bodies[0])


def test_models_come_from_the_preference_list_checked_against_the_listing(model):
    fake = model(
        "x", models=["models/embedding-1", "models/gemini-3.5-flash-lite", "models/gemini-3.6-flash"]
    )
    chain = [route.model for route in router.Router(fake.settings("google")).chat_routes()]
    assert chain == ["gemini-3.6-flash", "gemini-3.5-flash-lite"]


def test_openrouter_never_picks_a_paid_model_unasked(model):
    listed = [
        {"id": "dear"},
        {"id": "x:free", "context_length": 9000, "architecture": {"input_modalities": ["image"]}},
    ]
    (route,) = router.Router(model("x", models=listed).settings("openrouter")).routes
    assert (route.model, route.token_budget, route.sees) == ("x:free", 9000, True)


def test_which_providers_are_chosen(model, monkeypatch):
    def chosen(**settings):
        return [provider.id for provider in catalogue.chosen_providers(Settings(**settings))]

    keys = {name: {"api_key": KEY} for name in ("groq", "google", "hf")}
    assert chosen(providers=keys) == ["google", "groq", "hf"]
    assert chosen(providers=keys, llm_provider="groq") == ["groq", "google", "hf"]
    assert chosen(providers=keys, provider_fallback_order="hf,openai,groq") == ["hf", "groq"]
    with pytest.raises(UserError, match="CEREBRAS_API_KEY"):
        chosen(llm_provider="cerebras")
    rows = catalogue.providers()
    for name, fake in {"ollama": model("x", models=()), "llamacpp": model("x")}.items():
        monkeypatch.setitem(rows, name, rows[name].model_copy(update={"base_url": fake.url}))
    assert (chosen(), chosen(detect_local_servers=False)) == (["llamacpp"], ["embedded"])


@pytest.mark.parametrize(
    ("provider", "name", "field", "on", "off"),
    [
        ("openai", "gpt-6-luna", "reasoning_effort", "medium", "none"),
        ("groq", "openai/gpt-oss-120b", "reasoning_effort", "medium", "low"),
        ("google", "gemini-3.8-flash", "reasoning_effort", "medium", "low"),
        ("ollama", "m", "reasoning_effort", "medium", "none"),
        ("openrouter", "m", "reasoning", {"effort": "medium"}, {"effort": "none"}),
        ("llamacpp", "m", "chat_template_kwargs", {"enable_thinking": True}, {"enable_thinking": False}),
    ],
)
def test_thinking_uses_each_providers_switch(model, provider, name, field, on, off):
    fake = model("x")
    for think in (True, False):
        ask(fake.settings(provider, llm_model=name), think=think, wants_code=True)
    assert [body[field] for body in fake.bodies] == [on, off]
    assert name == "m" or not {"stop", "temperature"} & fake.bodies[0].keys()


def test_vision_and_speech_go_to_a_provider_that_has_them(model, solve):
    source = (
        "import numpy, scipy.io.wavfile as w, PIL.Image as I\nI.new('RGB', (40, 40)).save('a.png')\n"
        "w.write('a.wav', 16000, numpy.ones(16000, 'int16'))\nprint(look('a.png', 'Which colour?'), read('a.wav'))"
    )
    blind = model(code(source), final(1))
    able = model(
        completion("all black"), models=["openai/gpt-oss-120b", "qwen/qwen3.8-27b", "whisper-large-v3"]
    )
    solve(Settings(providers={"openai": blind.provider(), "groq": able.provider()}))
    assert "all black" in blind.last_message() and "spoken words" in blind.last_message()
    assert able.bodies[0]["model"] == "qwen/qwen3.8-27b"


def test_gemini_hears_in_chat(model):
    fake = model("spoken", models=["gemini-3.8-flash"])
    assert ask(fake.settings("google"), audio=("a.mp3", b"abc")).text == "spoken"
    assert fake.last_message()[1]["input_audio"] == {"data": "YWJj", "format": "mp3"}


def test_a_provider_that_stays_down_pauses_the_run(model):
    agent = GaiaAgent(model(error("groq", 503, "Down")).settings("groq", llm_model="m"))
    endings = [agent.solve(Question("Who?")).stop_reason for _ in range(2)]
    assert endings == ["exception", "paused"]


def test_a_hanging_model_gives_way_at_once_and_is_then_tried_last(model, solve):
    steps = [code("print(1)"), final(58)]
    fake = model(lambda body: time.sleep(3) or "late" if body["model"] == "a" else steps.pop(0))
    assert solve(fake.settings(llm_model="a,b", model_timeout_seconds=1)).answer == "58"
    assert [body["model"] for body in fake.bodies] == ["a", "b", "b"]


def test_on_a_tight_key_cut_off_thinking_is_turned_down_for_good(model, solve):
    steps = [code("print(1)"), final(58)]
    fake = model(lambda body: steps.pop(0) if body["reasoning_effort"] == "low" else completion("", "length"))
    settings = fake.settings("groq", llm_model="openai/gpt-oss-120b", context_tokens=8000, think_mode="on")
    assert solve(settings).answer == "58" and len(fake.bodies) == 3


def test_a_limit_on_output_tokens_only_shortens_replies(model):
    refusal = error(
        "groq", 429, "Request too large on output tokens per minute (OTPM): Limit 1000, Requested 1582"
    )
    fake = model(lambda body: refusal if body["max_tokens"] > 1000 else "fine")
    assert ask(fake.settings("groq", llm_model="m")).text == "fine" and fake.bodies[1]["max_tokens"] == 1000


@pytest.mark.parametrize(
    "refusal", [error("groq", 400, "Unable to process input image"), Reply("Too large", 413)]
)
def test_one_bad_image_costs_only_itself(model, refusal):
    fake = model(lambda body: refusal if isinstance(body["messages"][0]["content"], list) else "fine")
    settings = Settings(providers={"groq": fake.provider(vision=True)})
    shared, request = router.Router(settings), Request(lambda _: [Message("user", "See", [b"image"])])
    assert shared.ask(request, Limits(settings, Spending()), Trace(settings, lambda _: None)).text == "fine"
    assert shared.main().sees and shared.main().token_budget == 128_000


def test_a_request_that_is_always_too_large_costs_only_its_own_question(model):
    refusal = error("groq", 413, "Request too large on tokens per minute (TPM): Limit 8000, Requested 9000")
    agent = GaiaAgent(
        model(lambda body: refusal if "Bad?" in str(body) else final(1)).settings("groq", llm_model="m")
    )
    with pytest.raises(UserError):
        agent("Bad?")
    assert agent("Who?") == "1"


def test_a_token_for_the_attachments_does_not_hide_a_local_server(monkeypatch):
    monkeypatch.setattr(catalogue, "_is_running", lambda provider: provider.id == "ollama")
    chosen = catalogue.chosen_providers(Settings(providers={"hf": {"api_key": "hf_token"}}))
    assert [provider.id for provider in chosen] == ["hf", "ollama"]


def test_openais_own_variables_reach_no_provider(model, solve, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "Owners-secret")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Key: Owners-secret\nAuthorization: Owners-secret")
    transport._openai.cache_clear()
    fake = model(final(1))
    assert solve(Settings(ollama_base_url=fake.url)).answer == "1"
    transport._openai.cache_clear()
    sent = "".join(str(request.headers) for request in fake.server.requests)
    assert "Owners-secret" not in sent and "Authorization" not in sent and "OpenAI/Python" in sent
