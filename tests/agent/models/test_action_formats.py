"""The tool is tried first, then a JSON schema, then the fence. What works is remembered."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from smolagents import OpenAIModel

from agent import GaiaAgent
from agent.models.format_memory import FormatMemory
from agent.runtime.replay import Recording
from settings import Settings
from tests.fakes.model import KEY, code, completion, error, final, python, text_of

MALFORMED = completion(None, "function_call_filter: MALFORMED_FUNCTION_CALL")
STRONG, LITE = "gemini-3.8-flash", "gemini-3.5-flash-lite"


def format_of(body):
    if "tools" in body:
        return "tool"
    return "json" if "response_format" in body else "text"


def formats(fake):
    return [format_of(body) for body in fake.bodies]


def three_steps(**failures):
    """A model that replies in the format that it is asked in, or with the failure for that format."""

    def reply(body):
        if format_of(body) in failures:
            return failures[format_of(body)]
        taken = sum(message["role"] == "assistant" for message in body["messages"])
        source = f"print({taken})" if taken < 2 else "final_answer(40 + 2)"
        replies = {
            "tool": python(source),
            "json": json.dumps({"thought": "So.", "code": source}),
            "text": code(source),
        }
        return replies[format_of(body)]

    return reply


def test_one_tool_is_declared_and_the_first_request_is_short(model, solve):
    fake = model(three_steps())
    assert solve(fake.settings()).answer == "42"
    (tool,) = fake.bodies[0]["tools"]
    assert (tool["function"]["name"], tool["function"]["parameters"]["required"]) == ("python", ["code"])
    assert len(text_of(fake.bodies[0]) + json.dumps(tool)) < 4000
    assert "```" not in text_of(fake.bodies[0]) and "stop" not in fake.bodies[0]


@pytest.mark.parametrize("chosen", ["tool", "json", "text"])
def test_the_setting_fixes_the_format_and_the_conversation_is_all_in_it(model, solve, chosen):
    fake = model(three_steps())
    assert solve(fake.settings(action_format=chosen)).answer == "42"
    assert formats(fake) == [chosen] * 3
    assert ("```python" in text_of(fake.bodies[2])) == (chosen == "text")
    assert ('{"thought": "So.", "code": "print(1)"}' in text_of(fake.bodies[2])) == (chosen == "json")


@pytest.mark.parametrize(
    "refusal",
    [
        error("openai", 400, "registry.example/library/small:latest does not support tools"),
        error("openrouter", 404, "No endpoints found that support tool use."),
        error("openai", 500, "tools param requires --jinja flag"),
        error("openai", 400, '"auto" tool choice requires --enable-auto-tool-choice'),
        error("google", 400, "Function calling is not enabled for models/gemma"),
        error("openai", 400, "Unrecognized request argument supplied: tools"),
    ],
)
def test_a_model_that_refuses_tools_gets_the_schema_in_this_run_and_the_next(model, solve, refusal):
    fake = model(three_steps(tool=refusal))
    assert [solve(fake.settings()).answer for _ in range(2)] == ["42", "42"]
    assert formats(fake) == ["tool"] + ["json"] * 6


def test_one_that_refuses_the_schema_too_gets_the_fence(model, solve):
    no_tools = error("openai", 400, "It does not support tools")
    no_schema = error("groq", 400, "This model does not support response format `json_schema`.")
    fake = model(three_steps(tool=no_tools, json=no_schema))
    assert solve(fake.settings()).answer == "42"
    assert formats(fake) == ["tool", "json", "text", "text", "text"]


@pytest.mark.parametrize(
    "spoiled",
    [
        MALFORMED,
        completion(
            None, "tool_calls", tool_calls=[{"function": {"name": "python", "arguments": '{"code": "pri'}}]
        ),
        "<tool_call>",
    ],
)
def test_a_model_that_keeps_malforming_calls_gets_another_format(model, solve, spoiled):
    fake = model(three_steps(tool=spoiled))
    assert [solve(fake.settings()).answer for _ in range(2)] == ["42", "42"]
    assert formats(fake) == ["tool", "json", "tool", "json"] + ["json"] * 4
    assert solve(fake.settings(), recording=Recording(solve.events[: len(solve.events) // 2])).answer == "42"


def test_one_malformed_call_does_not_cost_the_tool(model, solve):
    fake = model(python("print(0)"), MALFORMED, three_steps())
    assert solve(fake.settings()).answer == "42"
    assert formats(fake) == ["tool", "tool", "json", "tool"]
    assert [message["role"] for message in fake.bodies[3]["messages"][2:]] == ["assistant", "tool"] * 2


def test_no_strong_request_finds_out_twice_even_with_questions_side_by_side(model):
    fake = model(three_steps(tool=MALFORMED), models=[STRONG, LITE])
    agent = GaiaAgent(fake.settings("google", stages_off="critic"))
    agent.model.router.ration.expect(4)
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(agent, ["How many?"] * 4)) == {"42"}
    strong = [format_of(body) for body in fake.bodies if body["model"] == STRONG]
    assert strong.count("tool") == 1 and len(strong) > 3


def test_a_request_that_comes_before_the_retry_already_passes_over_the_failing_format():
    memory = FormatMemory(["tool", "json", "text"])
    memory.note_malformed("tool", failures_needed=1)
    assert (memory.pick(), memory.pick(failed_tries=1), memory.pick(failed_tries=2)) == (
        "json",
        "json",
        "text",
    )


def test_a_fixed_format_that_is_refused_names_the_setting(model, solve):
    fake = model(error("openai", 400, "It does not support tools"))
    assert "ACTION_FORMAT" in solve(fake.settings(action_format="tool")).error
    assert formats(fake) == ["tool"]


def test_a_users_own_model_gets_text_until_that_fails(model, solve):
    fake = model(three_steps(text=MALFORMED))
    own = OpenAIModel("fake", api_base=fake.url, api_key=KEY)
    assert solve(GaiaAgent(Settings(), model=own)).answer == "42"
    assert formats(fake) == ["text", "tool", "text", "tool", "tool"]


@pytest.mark.parametrize(
    "reply",
    [
        '{"thought": "FINAL ANSWER: 58", "code": ""}',
        '{"thought": "Done.", "code": "FINAL ANSWER: 58"}',
        '{"thought": "Done.", "code": "```python\\nfinal_answer(58)\\n```"}',
        '```json\n{"thought": "Done.", "code": "final_answer(58)"}\n```',
        final(58),
    ],
)
def test_near_misses_of_the_schema_still_answer(model, solve, reply):
    assert solve(model(reply, final("a second call")).settings(action_format="json")).answer == "58"
