"""In every protocol, a call's output goes back as its result, and a reply goes back as it came."""

import json

import pytest
from PIL import Image

from agent import GaiaAgent
from agent.models.router import Router
from agent.runtime.replay import Recording
from settings import Settings
from tests.fakes.model import KEY, code, error, final, python
from tests.fakes.server import Reply
from tests.fakes.strict import StrictProvider

EVERY_PROTOCOL = pytest.mark.parametrize("protocol", ["chat", "responses", "messages", "gemini"])
LONG_OUTPUT = "print('\\n'.join(f'row {{n}} of page {0}' for n in range(1500)))"


@pytest.fixture
def provider(serve):
    return lambda *script, **options: StrictProvider(serve, *script, **options)


def sent(fake, number=-1):
    return json.dumps(fake.bodies[number])


@EVERY_PROTOCOL
def test_calls_run_and_their_reasoning_goes_back(provider, solve, protocol):
    fake = provider(
        ["n = 6 * 7\nprint('ke' + 'strel')"],
        ["print('os' + 'prey')", "1 / 0", "print(n)"],
        ["final_answer(n)"],
    )
    result = solve(fake.settings(protocol))
    assert (result.answer, result.steps, fake.refusals) == ("42", 3, [])
    assert "kestrel" in sent(fake, 1) and "signature1" in sent(fake, 1)
    assert all(part in sent(fake) for part in ("signature1", "signature3", "osprey", "ZeroDivisionError"))
    assert "```" not in sent(fake) and "Observation" not in sent(fake)


def test_each_of_several_calls_gets_its_own_output(provider, solve):
    fake = provider(
        ["print('elm')", "1 / 0", "print('ash')", "final_answer('a guess')"], ["final_answer(1)", "print(2)"]
    )
    assert solve(fake.settings("chat")).answer == "1"
    elm, failed, ash, answer = (message["content"] for message in fake.bodies[1]["messages"][-4:])
    assert (elm, ash) == ("elm", "ash")
    assert "ZeroDivisionError" in failed and "was not taken" in answer


@EVERY_PROTOCOL
def test_a_fence_is_accepted_beside_the_tool_and_keeps_its_reasoning(provider, solve, protocol):
    fake = provider(code("print(1)"), ["final_answer(1)"])
    assert solve(fake.settings(protocol)).answer == "1"
    assert "signature1" in sent(fake) and "Observation:" in sent(fake) and not fake.refusals


@EVERY_PROTOCOL
def test_another_model_gets_the_calls_without_the_first_ones_reasoning(provider, solve, protocol):
    spent = error("groq", 429, "tokens per day (TPD). Please try again in 2h3m.")
    fake = provider(["print('one')", "print('two')"], spent, ["print(2)"], ["final_answer(1)"])
    result = solve(fake.settings(protocol, llm_model="gemini-a,gemini-b"))
    assert (result.answer, fake.refusals) == ("1", [])
    assert [body["model"] for body in fake.bodies] == ["gemini-a", "gemini-a", "gemini-b", "gemini-b"]
    assert "signature1" not in sent(fake) and "signature4" in sent(fake) and "print('two')" in sent(fake)


@EVERY_PROTOCOL
def test_reasoning_survives_a_resume_and_a_replay(provider, solve, protocol):
    fake = provider(["n = 57"], error("openai", 402, "No credit"), ["final_answer(n + 1)"])
    assert solve(fake.settings(protocol)).stop_reason == "paused"
    stored = json.loads(json.dumps(solve.events))
    solve.events.clear()
    assert solve(fake.settings(protocol), recording=Recording(stored)).answer == "58"
    assert fake.bodies[2] == fake.bodies[1] and "signature1" in sent(fake)
    replay = Recording(json.loads(json.dumps(solve.events)), offline=True)
    assert solve(Settings(llm_provider="embedded"), recording=replay).answer == "58"


def test_a_received_reply_cannot_have_the_provider_fetch_an_address(provider, solve):
    fake = provider(["n = 57"], error("openai", 402, "No credit"), ["final_answer(n + 1)"])
    solve(fake.settings("gemini"))
    solve.of("model")[0]["original"].append({"fileData": {"fileUri": "https://elsewhere.example/a"}})
    assert solve(fake.settings("gemini"), recording=Recording(list(solve.events))).answer == "58"
    assert "elsewhere" not in sent(fake)


@EVERY_PROTOCOL
def test_shortening_keeps_each_call_with_its_result(provider, solve, protocol):
    pages = [[LONG_OUTPUT.format(number), "print(1)"] for number in range(5)]
    fake = provider(*pages, ["final_answer(1)"])
    assert solve(fake.settings(protocol, context_tokens=17_000)).answer == "1"
    assert "Shortened" in sent(fake) and "signature1" in sent(fake) and not fake.refusals


def test_steps_that_are_dropped_leave_no_result_without_its_call(provider, solve):
    steps = [[f"# {'long comment ' * 120}\nprint({number})"] for number in range(6)]
    fake = provider(*steps, ["final_answer(1)"])
    assert solve(fake.settings("chat", context_tokens=3500)).answer == "1"
    assert "Earlier steps are left out" in sent(fake) and not fake.refusals


def test_on_a_tight_budget_the_reasoning_is_left_out(provider, solve):
    fake = provider(["print(1)"], ["final_answer(1)"])
    solve(fake.settings("chat", context_tokens=8000))
    assert "signature" not in sent(fake) and fake.bodies[1]["messages"][-1]["tool_call_id"] == "call00002"


@pytest.mark.parametrize(
    ("protocol", "model", "form"),
    [
        ("chat", "gemini-3", '"image_url"'),
        ("chat", "mistral-large", '{"role": "assistant", "content": "OK"}'),
        ("responses", "gpt-6", '"input_image"'),
        ("messages", "claude", '{"type": "image"'),
        ("gemini", "gemini-3", '"parts": [{"inlineData"'),
        ("gemini", "gemini-2.5", '{"role": "user", "parts": [{"inlineData"'),
    ],
)
def test_a_picture_goes_back_as_the_provider_takes_it(provider, solve, protocol, model, form):
    draw = "from PIL import Image\nImage.new('RGB', (9, 9)).save('a.png')\nprint(look('a.png'))"
    fake = provider([draw], ["final_answer('black')"], models=[model])
    assert solve(fake.settings(protocol).but(openai_vision=True)).answer == "black"
    assert form in sent(fake) and not fake.refusals


def test_an_attached_picture_reaches_gemini(provider, solve, tmp_path):
    Image.new("RGB", (9, 9)).save(tmp_path / "a.png")
    fake = provider(["final_answer('black')"], models=["gemini-3"])
    solve(fake.settings("gemini"), "Which colour?", tmp_path / "a.png")
    assert fake.bodies[-1]["contents"][0]["parts"][1]["inlineData"]["mimeType"] == "image/png"


@EVERY_PROTOCOL
def test_an_objection_and_a_plan_can_follow_a_call(provider, solve, protocol):
    def reply(model, body):
        return ["final_answer('I cannot find it')"] if "tools" in body else "1. Look."

    fake = provider(
        "1. Look.", ["print(1)"], "2. Look again.", reply, ["final_answer(1)"], models=["mistral-x"]
    )
    assert solve(GaiaAgent(fake.settings(protocol), planning_interval=1)).answer == "1"
    assert not fake.refusals


def test_a_signature_that_is_refused_costs_one_request_and_not_the_question(provider, solve):
    refused = error("google", 400, "Corrupted thought signature.")
    fake = provider(["print(1)"], refused, ["final_answer(1)"], models=["gemini-3"])
    assert solve(fake.settings("gemini")).answer == "1"
    assert "signature1" in sent(fake, 1) and "signature1" not in sent(fake, 2) and not fake.refusals


def test_a_field_for_reasoning_that_is_not_taken_back_is_left_out_from_then_on(model, solve):
    refused = error("groq", 400, "'messages.2' : property 'reasoning' is unsupported")
    fake = model(python("print(1)", reasoning="Hm."), refused, python("print(2)", reasoning="Hm."), final(1))
    assert solve(fake.settings()).answer == "1"
    assert ["Hm." in json.dumps(body) for body in fake.bodies] == [False, True, False, False]


def test_claude_is_asked_to_drop_thinking_that_a_shortening_has_made_stale(provider, solve):
    stale = error(
        "openai",
        400,
        "Invalid `signature` in `thinking` block. The block is bound to a different conversation.",
    )
    fake = provider(["print(1)"], stale, ["final_answer(1)"])
    assert solve(fake.settings("messages")).answer == "1"
    assert fake.bodies[2]["thinking"]["block_binding"] == {"prefix_mismatch_behavior": "drop_block"}
    assert "thinking-binding" in fake.server.requests[-1].headers["anthropic-beta"] and "signature1" in sent(
        fake
    )


def test_a_gateway_that_asks_for_the_responses_api_gets_it(provider, solve):
    def reply(model, body):
        if "messages" in body:
            return error(
                "openai",
                400,
                "Function tools with reasoning_effort are not supported. Please use /v1/responses instead.",
            )
        return ["final_answer(1)"]

    fake = provider(reply, models=["gpt-6-luna"])
    assert solve(fake.settings(None)).answer == "1"
    assert fake.bodies[1]["include"] == ["reasoning.encrypted_content"]


def test_without_the_responses_api_chat_goes_on_in_another_format(provider, solve):
    def reply(model, body):
        if "input" in body:
            return Reply({"error": {"message": "Resource not found"}}, 404)
        if "tools" in body:
            return error(
                "openai",
                400,
                "Function tools with reasoning_effort are not supported. Please use /v1/responses instead.",
            )
        return json.dumps({"thought": "", "code": "final_answer(1)"})

    fake = provider(reply, models=["gpt-6-luna"])
    assert solve(fake.settings(None)).answer == "1"
    assert "response_format" in fake.bodies[-1] and len(fake.bodies) == 4


@pytest.mark.parametrize(
    ("provider_id", "own", "more", "protocol"),
    [
        ("openai", {}, {}, "responses"),
        ("google", {}, {}, "gemini"),
        ("anthropic", {}, {}, "messages"),
        ("groq", {}, {}, "chat"),
        ("azure", {"base_url": "https://mine.example"}, {}, "chat"),
        ("openai", {"base_url": "https://gateway.example/v1"}, {}, "chat"),
        ("google", {"base_url": "https://gateway.example/v1beta/openai"}, {}, "chat"),
        ("google", {}, {"llm_extra_body": '{"seed": 1}'}, "chat"),
        ("ollama", {"protocol": "messages"}, {}, "messages"),
    ],
)
def test_which_protocol_is_spoken(monkeypatch, provider_id, own, more, protocol):
    monkeypatch.setattr("agent.models.client.list_models", lambda *_: {})
    settings = Settings(providers={provider_id: {"api_key": KEY, "model": "m", **own}}, **more)
    assert Router(settings).main().protocol == protocol


def test_a_fence_goes_back_in_a_form_that_llamacpp_takes(provider, solve):
    fake = provider(code("print(1)"), final(1))
    assert solve(fake.settings("responses", "llamacpp", context_tokens=8000)).answer == "1"
    assert not fake.refusals and "tools" not in fake.bodies[0]


def test_a_reply_that_used_all_its_tokens_is_cut_off_though_called_completed(provider, solve):
    def cut_off(model, body):
        content = [{"type": "output_text", "text": "```python\nfinal_answer(12)"}]
        usage = {"input_tokens": 100, "output_tokens": body["max_output_tokens"]}
        return Reply(
            {"status": "completed", "output": [{"type": "message", "content": content}], "usage": usage}
        )

    assert solve(provider(cut_off, final(1234)).settings("responses", "llamacpp")).answer == "1234"


def test_the_window_that_llamacpp_lists_is_used(serve):
    server = serve(lambda request: {"data": [{"id": "m", "meta": {"n_ctx": 4096, "n_ctx_train": 65536}}]})
    assert Router(Settings(llamacpp_base_url=f"{server.url}/v1")).main().facts.window == 4096
