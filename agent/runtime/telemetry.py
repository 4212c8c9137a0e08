"""Lets the course's OpenTelemetry instrumentation, SmolagentsInstrumentor, see our requests and steps.

It listens by wrapping methods of smolagents' own classes. We replace two of those methods, so our work is
handed to their wrappers here. Without the instrumentation, these functions only call the work.
"""

import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from agent.models.messages import Completion, Message
from agent.models.tool_calls import native_calls
from agent.task import Step


@dataclass
class RoutedModel:
    """Stands for the model that the router picked. The span is named after this class."""

    model_id: str


@dataclass
class _StepSummary:
    """The fields of an ActionStep that a step's span is given."""

    observations: str = ""


def model_span(model_id: str, sent: Sequence[Message], send: Callable[[], Completion]) -> Completion:
    """Return `send()`, as a span that has the messages, the reply and the token counts."""
    wrapper = _wrapper_of("Model", "generate")
    if wrapper is None:
        return send()

    from smolagents import ChatMessage, MessageRole, TokenUsage

    completions = []

    def generate(messages: list[dict[str, Any]]) -> ChatMessage:
        completion = send()
        completions.append(completion)
        counts = TokenUsage(completion.usage.input_tokens, completion.usage.output_tokens)
        return ChatMessage(MessageRole.ASSISTANT, completion.text, _calls(completion), token_usage=counts)

    wrapper(generate, RoutedModel(model_id), ([message.as_chat() for message in sent],), {})
    return completions[0]


def _calls(completion: Completion) -> list[Any] | None:
    """Return a completion's calls as smolagents has them."""
    from smolagents.models import ChatMessageToolCall, ChatMessageToolCallFunction

    calls = []
    for call in native_calls(completion.tool_calls):
        function = ChatMessageToolCallFunction(name=call.name, arguments=call.arguments_as_json)
        calls.append(ChatMessageToolCall(function=function, id=call.id, type="function"))
    return calls or None


def step_span(agent: Any, run: Callable[[], Step]) -> Step:
    """Return `run()`, as a span that has the step's output. The spans of its tool calls lie inside it."""
    wrapper = _wrapper_of("CodeAgent", "_step_stream")
    if wrapper is None:
        return run()

    def step_stream(summary: _StepSummary) -> Iterator[Step]:
        step = run()
        summary.observations = step.output + (step.error or "")
        yield step

    steps: list[Step] = list(wrapper(step_stream, agent, (_StepSummary(),), {}))
    return steps[0]


def _wrapper_of(class_name: str, method_name: str) -> Callable[..., Any] | None:
    """Return the function that the instrumentation has put around a method of smolagents, if any."""
    if "openinference.instrumentation.smolagents" not in sys.modules:
        return None
    import smolagents

    method = vars(getattr(smolagents, class_name))[method_name]
    return getattr(method, "_self_wrapper", None)  # where the library wrapt keeps it
