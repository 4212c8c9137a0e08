"""The smolagents Model that the agent talks to. Behind it, the router picks a provider, paces and retries."""

import copy
import io
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

from smolagents import ChatMessage, MessageRole, Model, TokenUsage

from agent.history import Observation, Turn, fit
from agent.models import ration
from agent.models.faults import Refused
from agent.models.messages import Message, Purpose, Request
from agent.models.router import Router
from agent.runtime.attempt import Attempt
from agent.runtime.limits import Halt
from agent.runtime.prompts import render
from agent.task import Question, Reply
from settings import Settings, UserError

OPEN_CODE, CLOSE_CODE = "```python\n", "\n```"


class RouterModel(Model):
    """The best model that the settings' keys give, or else `model` with the same pacing and reply repair.

    Any smolagents agent can use it: `CodeAgent(tools=[], model=RouterModel())`.
    """

    def __init__(self, settings: Settings | None = None, model: Model | None = None) -> None:
        super().__init__(model_id="router")
        if model is not None and (isinstance(model, type) or not hasattr(model, "generate")):
            raise UserError(
                f"model={model!r} is not a smolagents Model. Pass one, such as OpenAIModel(...), "
                "or name a provider's model in the setting LLM_MODEL."
            )
        settings = settings or Settings.load()
        self.given = model
        self.router: Router = model.router if isinstance(model, RouterModel) else Router(settings, model)
        self.attempt, self._alone = Attempt.untraced(settings), True
        self.think = settings.think_mode != "off"
        self.stuck = False
        """True while the agent repeats itself. The model then samples more freely."""
        self.purpose: Purpose = "routine"
        """What the next request is for. On a free key, this decides whether a strong model gets it."""
        self.verdicts = ""
        """A pattern for replies that are a final answer although they have no code, as a critic's can be."""

    @property
    def is_local(self) -> bool:
        """Whether the model runs on this machine, and so takes one request at a time."""
        return self.router.main().provider.local

    def has_strong(self, purpose: Purpose) -> bool:
        """Whether a request for that purpose would go to a stronger model than routine steps do."""
        return ration.may_use_strong(self.router.chat_routes(), purpose, self.attempt.limits)

    def for_attempt(self, attempt: Attempt, question: Question, purpose: Purpose = "routine") -> Self:
        """Return a copy whose requests count towards that attempt's limits, and go into its trace."""
        model, mode = copy.copy(self), attempt.settings.think_mode
        model.attempt, model.purpose, model._alone = attempt, purpose, False
        model.think = mode == "on" or (mode == "auto" and not question.is_plain_lookup)
        return model

    def generate(
        self, messages: list[Any], stop_sequences: list[str] | None = None, **options: Any
    ) -> ChatMessage:
        """Return the reply. Its code, however the model wrapped it, is in one block for smolagents."""
        is_step = "Observation:" in (stop_sequences or ()) and "tools_to_call_from" not in options
        try:
            reply = self.reply(messages, wants_code=is_step)
        except Halt as halt:
            raise (UserError(str(halt)) if self._alone else halt) from None
        if is_step and not reply.code and self.verdicts and re.search(self.verdicts, reply.text):
            reply = replace(reply, text="", code=f"final_answer({reply.text!r})")
        text = reply.text.replace("```py", "``` py") if is_step else reply.text  # or it would pass for code
        if reply.code:
            text = f"{text}\n{OPEN_CODE}{reply.code}{CLOSE_CODE}".lstrip()
        return ChatMessage(
            MessageRole.ASSISTANT,
            text,
            token_usage=TokenUsage(reply.usage.input_tokens, reply.usage.output_tokens),
        )

    def reply(self, messages: Sequence[Any], wants_code: bool = False) -> Reply:
        """Send a conversation, shortened to fit. If a provider refuses it, leave out the newest output."""
        turns, stages = list(map(_turn, messages)), self.attempt.settings.stages
        request = Request(
            lambda budget: fit(turns, budget, compress="compress" in stages),
            wants_code=wants_code,
            think=self.think,
            purpose=self.purpose,
            varied=self.stuck or "vote" in stages,
        )
        try:
            return self.ask(request)
        except Refused:
            newest = next((turn for turn in reversed(turns) if isinstance(turn, Observation)), None)
            if not (newest and (newest.output or newest.images)):
                raise
            newest.withhold(render("withheld"))
            return self.ask(request)

    def ask(self, request: Request) -> Reply:
        """Return the recorded reply if the attempt is resumed or replayed, and otherwise a new one."""
        limits, trace = self.attempt.limits, self.attempt.trace
        return self.attempt.recording.reply(request, limits, trace) or self.router.ask(request, limits, trace)


def chat_message(role: str, text: str, images: Sequence[Any] = (), raw: Any = None) -> ChatMessage:
    """Return a smolagents message with that text and those PIL images."""
    parts = [{"type": "text", "text": text}, *({"type": "image", "image": image} for image in images)]
    return ChatMessage(MessageRole(role), parts, raw=raw)


def _turn(message: ChatMessage | dict[str, Any]) -> Turn:
    """Convert a smolagents message to the router's kind."""
    message = ChatMessage.from_dict(message) if isinstance(message, dict) else message
    if isinstance(message.raw, Observation | Message):
        return message.raw
    content = message.content or ""
    parts = [{"type": "text", "text": content}] if isinstance(content, str) else content
    text = "\n".join(part["text"] for part in parts if part["type"] == "text")
    images = [_png(part["image"]) for part in parts if part["type"] == "image"]
    if message.role in ("assistant", "tool-call"):
        return Message("assistant", text)
    return Message("system" if message.role == "system" else "user", text, images)


def _png(image: Any) -> bytes:
    image.convert("RGB").save(data := io.BytesIO(), "PNG")
    return data.getvalue()
