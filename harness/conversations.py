"""Puts an attempt's conversations with the model together again from its trace, for the exports."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from agent.models.messages import Completion
from agent.models.repair import Malformed, read_reply
from harness.store import upgrade
from scoring import same_answer

MessageDict = dict[str, Any]
"""A `role` and its `content`, in OpenAI's chat shape."""


@dataclass
class ModelCall:
    """One request to a model, and its reply."""

    event: dict[str, Any]
    messages: list[MessageDict]
    reply: str
    """As the agent read it, with any code in one Python block. Empty if it could not be used."""

    @property
    def rebuilt(self) -> bool:
        """Whether the trace lacks the request, so that `messages` was made from the steps."""
        return "prompt" not in self.event


@dataclass
class Conversation:
    """Calls of one agent, in which each request only added messages to the one before."""

    calls: list[ModelCall]

    @property
    def agent(self) -> str:
        return str(self.calls[0].event["agent"])

    def messages(self) -> list[MessageDict]:
        """Return the messages. Replies that were given in another conversation have `weight` 0."""
        first_request = self.calls[0].messages
        last_call = self.calls[-1]
        messages = []
        for message in first_request:
            if message["role"] == "assistant":
                message = message | {"weight": 0}
            messages.append(message)
        messages += last_call.messages[len(first_request) :]
        messages.append({"role": "assistant", "content": last_call.reply})
        return messages

    def is_continued_by(self, call: ModelCall) -> bool:
        """Whether the call's request is this conversation's last request, then a reply, then any more."""
        last_request = self.calls[-1].messages
        length = len(last_request)
        if call.event["agent"] != self.agent or len(call.messages) <= length:
            return False
        return call.messages[:length] == last_request and call.messages[length]["role"] == "assistant"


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
        yield ModelCall(event, request, _reply_as_read(event))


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


def _reply_as_read(event: dict[str, Any]) -> str:
    try:
        reply = read_reply(Completion.from_event(event), event["wants_code"])
    except Malformed:
        return ""
    if not reply:
        return ""
    return reply.as_text()
