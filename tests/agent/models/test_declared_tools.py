"""A request's tools reach the model through every protocol, and its calls come back."""

import pytest
from smolagents import OpenAIModel, tool
from smolagents.models import get_tool_json_schema

from agent.models.faults import ModelError, Refused
from agent.models.messages import Message, Request
from agent.models.router import Router
from agent.runtime.events import Trace
from agent.runtime.limits import Limits, Spending
from agent.task import NativeCall, Usage
from settings import Settings
from tests.agent.models.asking import ask
from tests.agent.models.test_keys import claude, said
from tests.fakes.model import KEY, completion, error


@tool
def tide(port: str, day: int | None = None) -> str:
    """The time of high tide.

    Args:
        port: The port's name.
        day: The day of the month.
    """
    return "noon"


TOOLS = [get_tool_json_schema(tide)]
AYR = NativeCall("c1", "tide", {"port": "Ayr"})


def call(arguments='{"port": "Ayr"}', id="c1"):
    return {"id": id, "type": "function", "function": {"name": "tide", "arguments": arguments}}


def calling(*calls, finish_reason="tool_calls"):
    return completion(None, finish_reason, tool_calls=list(calls))


def test_a_reply_with_only_calls_is_not_empty_and_has_its_whole_usage(model):
    fake, events = model(calling(call())), []
    reply = ask(fake.settings(llm_model="gpt-6-luna"), tools=TOOLS, events=events)
    assert [body["tools"] for body in fake.bodies] == [TOOLS]
    assert (reply.text, reply.code, reply.native_calls) == ("", None, (AYR,))
    assert reply.usage == Usage.from_dict(events[0]) == Usage(100, 10, cost=pytest.approx(15e-6))


def test_without_tools_none_are_declared_and_a_call_is_no_reply(model):
    fake = model(calling(call()), "fine")
    assert ask(fake.settings()).text == "fine" and "tools" not in fake.bodies[0]


def test_calls_without_ids_or_arguments_get_them_and_broken_arguments_stay_as_written(model):
    fake = model(calling(call("", id=""), call("{}", id=None), call('{"port": '), "not a call"))
    calls = ask(fake.settings(), tools=TOOLS).native_calls
    assert [call.arguments for call in calls] == [{}, {}, '{"port": ']
    assert len({call.id for call in calls if call.id}) == 3


def test_a_call_that_was_cut_off_is_asked_for_again(model):
    fake = model(calling(call('{"port": "A'), finish_reason="length"), calling(call()))
    assert ask(fake.settings(), tools=TOOLS).native_calls == (AYR,)
    assert fake.bodies[1]["max_tokens"] > fake.bodies[0]["max_tokens"]


def test_claude_gets_the_tools_in_its_own_form(serve):
    answer = said("Let me look.", "tool_use")
    answer["content"].append({"type": "tool_use", "id": "c1", "name": "tide", "input": {"port": "Ayr"}})
    server, settings = claude(serve, answer)
    reply = ask(settings, tools=TOOLS)
    assert (reply.text, reply.native_calls) == ("Let me look.", (AYR,))
    function = TOOLS[0]["function"]
    assert server.requests[-1].json["tools"] == [
        {"name": "tide", "description": function["description"], "input_schema": function["parameters"]}
    ]


def test_a_users_own_model_declares_the_same_tools(model):
    fake = model(calling(call()))
    router = Router(Settings(), OpenAIModel("fake", api_base=fake.url, api_key=KEY))
    assert ask(Settings(), router=router, tools=TOOLS).native_calls == (AYR,)
    assert fake.bodies[0]["tools"] == TOOLS


def test_the_embedded_model_says_that_it_takes_none():
    with pytest.raises(ModelError, match="Use a CodeAgent"):
        ask(Settings(llm_provider="embedded"), tools=TOOLS)


def test_a_model_that_takes_no_tools_stays_in_use_for_other_requests(model):
    refusal = error("openrouter", 404, "No endpoints found that support tool use.")
    settings = model(refusal, "fine").settings("openrouter", llm_model="m")
    router = Router(settings)
    with pytest.raises(Refused, match="tool use"):
        ask(settings, router=router, tools=TOOLS)
    assert ask(settings, router=router).text == "fine"


def test_the_tools_come_out_of_the_token_budget(model):
    settings, budgets = model("fine").settings(context_tokens=2000), []

    def messages(budget):
        budgets.append(budget)
        return [Message("user", "Hello")]

    def budget_with(tools):
        Router(settings).ask(Request(messages, tools=tools), Limits(settings, Spending()), Trace(settings))
        return budgets[-1]

    assert 50 < budget_with([]) - budget_with(TOOLS) < 200
    with pytest.raises(ModelError, match="only 2000 fit"):
        budget_with(TOOLS * 30)


def test_a_key_in_a_tools_description_is_not_sent(model):
    fake = model("fine")
    ask(fake.settings(), tools=[{"type": "function", "function": {"name": "a", "description": KEY}}])
    assert fake.bodies[0]["tools"][0]["function"]["description"] == "[secret]"
