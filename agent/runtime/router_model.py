"""The router as a smolagents Model. It picks a provider, paces and retries."""

import copy
from collections.abc import Sequence
from typing import Any, Self

from smolagents import ChatMessage, ChatMessageToolCall, MessageRole, Model, TokenUsage, Tool
from smolagents.models import ChatMessageToolCallFunction, get_tool_json_schema

from agent import history
from agent.models import ration
from agent.models.messages import Purpose, Request
from agent.models.router import Router
from agent.runtime.attempt import Attempt
from agent.runtime.limits import Halt
from agent.runtime.memory import from_chat_message
from agent.task import NativeCall, Reply
from settings import Settings, UserError


class RouterModel(Model):
    """The best model that the settings' keys give, or else `model` with the same pacing and reply repair.

    Any smolagents agent can use it: `CodeAgent(tools=[], model=RouterModel())`, or a ToolCallingAgent.
    """

    def __init__(self, settings: Settings | None = None, model: Model | None = None) -> None:
        super().__init__(model_id="router")
        _check_is_model(model)
        settings = settings or Settings.load()
        self.given = model
        self.router: Router = model.router if isinstance(model, RouterModel) else Router(settings, model)
        self.attempt = Attempt.untraced(settings)
        self._is_in_a_question = False

    def has_strong(self, purpose: Purpose) -> bool:
        """Whether a request for that purpose would go to a stronger model than routine steps do."""
        return ration.may_use_strong(self.router.chat_routes(), purpose, self.attempt.limits)

    def for_attempt(self, attempt: Attempt) -> Self:
        """Return a copy whose requests count towards that attempt's limits, and go into its trace."""
        model = copy.copy(self)
        model.attempt = attempt
        model._is_in_a_question = True
        return model

    def ask(self, request: Request) -> Reply:
        """Return the reply to a request. Raise ModelError if no model can answer it."""
        attempt = self.attempt
        return attempt.recorded_reply(
            request, lambda: self.router.ask(request, attempt.limits, attempt.trace)
        )

    def generate(
        self,
        messages: list[Any],
        stop_sequences: list[str] | None = None,
        response_format: Any = None,
        tools_to_call_from: Sequence[Tool] | None = None,
        **options: Any,
    ) -> ChatMessage:
        """Return the reply as smolagents takes it: with its tool calls, or with its code in one block."""
        turns = [from_chat_message(message) for message in messages]
        is_code_step = "Observation:" in (stop_sequences or ()) and not tools_to_call_from
        request = Request(
            lambda token_budget: history.fit(turns, token_budget),
            wants_code=is_code_step,
            think=self.attempt.settings.think_mode != "off",
            tools=[get_tool_json_schema(tool) for tool in tools_to_call_from or ()],
        )
        try:
            reply = self.ask(request)
        except Halt as halt:
            if self._is_in_a_question:
                raise
            raise UserError(str(halt)) from None

        text = reply.as_text()
        if is_code_step and not reply.code:
            text = text.replace("```py", "``` py")  # a block that must not run would pass for code
        tool_calls = [_tool_call(call) for call in reply.native_calls]
        return ChatMessage(MessageRole.ASSISTANT, text, tool_calls or None, token_usage=token_usage(reply))


def token_usage(reply: Reply) -> TokenUsage:
    """Return a reply's token counts in smolagents' form."""
    return TokenUsage(reply.usage.input_tokens, reply.usage.output_tokens)


def _tool_call(call: NativeCall) -> ChatMessageToolCall:
    function = ChatMessageToolCallFunction(name=call.name, arguments=call.arguments)
    return ChatMessageToolCall(function=function, id=call.id, type="function")


def _check_is_model(model: Any) -> None:
    if model is None:
        return
    if isinstance(model, type) or not hasattr(model, "generate"):
        raise UserError(
            f"model={model!r} is not a smolagents Model. Pass one, such as OpenAIModel(...), "
            "or name a provider's model in the setting LLM_MODEL."
        )
