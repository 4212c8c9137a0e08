"""Puts an attempt's conversations with the model together again from its trace, for the exports."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from agent.models import actions
from agent.models.messages import Completion, Json, Message
from agent.models.repair import Malformed, read_reply
from agent.models.tool_calls import as_code, native_calls
from agent.task import ActionFormat, NativeCall
from harness.store import upgrade
from scoring import same_answer

MessageDict = dict[str, Any]
"""A `role` and its `content` in OpenAI's chat shape, with any `tool_calls` or `tool_call_id`."""


@dataclass
class ModelCall:
    """One request to a model, and its reply."""

    event: dict[str, Any]
    messages: list[MessageDict]
    reply: MessageDict
    """As it goes back to the model in the next request, but without reasoning. Empty if it was unusable."""

    @property
    def rebuilt(self) -> bool:
        """Whether the trace lacks the request, so that `messages` was made from the steps."""
        return "prompt" not in self.event

    @property
    def tools(self) -> list[Json]:
        """The functions that the request declared, as OpenAI's schemas."""
        return _declared_tools(self.event)


@dataclass
class Conversation:
    """Calls of one agent, in which each request only added messages to the one before."""

    calls: list[ModelCall]

    @property
    def agent(self) -> str:
        return str(self.calls[0].event["agent"])

    @property
    def tools(self) -> list[Json]:
        """The functions that each of its requests declared."""
        return self.calls[0].tools

    def messages(self) -> list[MessageDict]:
        """Return the messages, with each reply's readable reasoning in `reasoning_content`.

        Replies that were given in another conversation have `weight` 0, and no reasoning.
        """
        first_call = self.calls[0]
        last_call = self.calls[-1]
        messages = [dict(message) for message in [*last_call.messages, last_call.reply]]
        for message in messages[: len(first_call.messages)]:
            if message["role"] == "assistant":
                message["weight"] = 0
        for call in self.calls:
            if call.event["reasoning"]:
                reply = messages[len(call.messages)]
                reply["reasoning_content"] = call.event["reasoning"]
        return messages

    def is_continued_by(self, call: ModelCall) -> bool:
        """Whether the call's request is this conversation's last request, then a reply, then any more."""
        last_request = self.calls[-1].messages
        length = len(last_request)
        if call.event["agent"] != self.agent or call.tools != self.tools:
            return False
        if len(call.messages) <= length or call.messages[length]["role"] != "assistant":
            return False
        return all(map(_says_the_same, last_request, call.messages))


def calls_in(message: MessageDict) -> tuple[NativeCall, ...]:
    """Return a message's tool calls, with their arguments parsed."""
    return native_calls(message.get("tool_calls", []))


def calls(events: Sequence[Any]) -> Iterator[ModelCall]:
    """Yield the model calls in one attempt's events, each with its whole request."""
    last_requests: dict[str, list[MessageDict]] = {}  # by agent
    for position, event in enumerate(events):
        if event["type"] != "model":
            continue
        prompt = event.get("prompt")
        if prompt:
            last_request = last_requests.get(event["agent"], [])
            request = [*last_request[: prompt["kept"]], *prompt["added"]]
            last_requests[event["agent"]] = request
        else:
            request = upgrade.likely_request(events, position)
        yield ModelCall(event, request, _reply_as_sent_back(event, position=len(request)))


def conversations(events: Sequence[Any]) -> list[Conversation]:
    """Return an attempt's conversations. A new one starts wherever the history was shortened or changed."""
    found: list[Conversation] = []
    for call in calls(events):
        if not (call.messages and call.reply):
            continue
        for conversation in reversed(found):
            if conversation.is_continued_by(call):
                conversation.calls.append(call)
                break
        else:
            found.append(Conversation([call]))
    return found


def supporting(found: list[Conversation], events: Sequence[Any], answer: str) -> list[Conversation]:
    """Leave out the conversations of any voter, or overruled agent, that is not known to have that answer."""
    last_reviews = {event["agent"]: event for event in events if event["type"] == "review"}
    was_split = any(event["type"] == "vote" and len(event["groups"]) > 1 for event in events)
    was_judged = any(_is_judge(event["agent"]) for event in events)
    was_disputed = was_split or was_judged

    def has_the_answer(agent: str) -> bool:
        top_agent, _, _ = agent.partition("/")
        if top_agent == "main" and (_is_judge(agent) or not was_disputed):
            return True
        review = last_reviews.get(top_agent)
        if review is None or review["objections"]:
            return False  # after an objection, the trace may lack the agent's last answer
        return same_answer(review["answer"], answer)

    return [conversation for conversation in found if has_the_answer(conversation.agent)]


def _is_judge(agent: str) -> bool:
    return agent.endswith("/judge")


def _says_the_same(one: MessageDict, other: MessageDict) -> bool:
    """Compare two messages, except for the ids of calls: each model is given others' calls under new ids."""
    if one == other:
        return True
    if one["role"] != other["role"] or one["content"] != other["content"]:
        return False
    return _code_of_calls(one) == _code_of_calls(other)


def _code_of_calls(message: MessageDict) -> list[str | None]:
    return [as_code(call) for call in calls_in(message)]


def _declared_tools(event: dict[str, Any]) -> list[Json]:
    prompt = event.get("prompt") or {}
    return list(prompt.get("tools", ()))


def _reply_as_sent_back(event: dict[str, Any], position: int) -> MessageDict:
    """Return a reply in the format that was asked for, given its place among the messages."""
    has_users_tools = bool(_declared_tools(event)) and not event["wants_code"]
    try:
        reply = read_reply(Completion.from_event(event), event["wants_code"], has_users_tools)
    except Malformed:
        return {}
    if not reply:
        return {}
    if not reply.code:
        return Message("assistant", reply.text, calls=reply.native_calls).as_chat()
    action_format: ActionFormat = event["action_format"] or "text"
    with_own_calls = reply.original is not None
    return actions.as_message(reply, action_format, position, with_own_calls).as_chat()
