"""What we keep in smolagents' memory, where callbacks can edit it, and how it becomes a conversation."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from smolagents import ActionStep, ChatMessage, MemoryStep, MessageRole, PlanningStep, TaskStep

from agent import history
from agent.models.messages import Message
from agent.runtime.observation import Observation, Turn
from agent.runtime.prompts import render
from agent.task import Step


@dataclass(kw_only=True)
class RememberedStep(ActionStep):
    """smolagents' ActionStep, with the Step that it stands for."""

    step: Step = field(repr=False)
    observation: Observation | None = field(repr=False)
    """The whole output, of which `observations` is one page. None if the reply had no code."""
    reminder: str = field(default="", repr=False)
    """What the model is told in place of an output, if the reply had no code."""

    def __post_init__(self) -> None:
        self._observations_as_written = self.observations

    @property
    def is_edited(self) -> bool:
        """Whether a callback has changed `observations` since `observation` was made."""
        return self.observation is not None and self.observations != self._observations_as_written

    def accept_edit(self, observation: Observation) -> None:
        """Show the model this observation, which was made from the edited text."""
        self.observation = observation
        self._observations_as_written = self.observations


@dataclass(kw_only=True)
class TaskWithPictures(TaskStep):
    """The task, with the attached pictures as the content of their files."""

    pictures: Sequence[bytes] = field(repr=False)


@dataclass
class Aside(MemoryStep):
    """A question to the model between two steps, and its reply in words."""

    question: str
    reply: str


def as_turns(entry: MemoryStep) -> list[Turn]:
    """Return one entry of the memory as turns of the conversation."""
    match entry:
        case RememberedStep(observation=None):
            return history.as_turns_without_code(entry.step, entry.reminder)
        case RememberedStep(observation=Observation() as observation):
            turns = history.as_turns(entry.step, observation)
            if entry.observations_images:  # a callback added them
                turns.append(Message("user", "", [_png(image) for image in entry.observations_images]))
            return turns
        case TaskWithPictures():
            return [Message("user", entry.task, entry.pictures)]
        case TaskStep():
            return [Message("user", entry.task, [_png(image) for image in entry.task_images or ()])]
        case PlanningStep():
            return [Message("assistant", entry.plan), Message("user", render("follow_plan"))]
        case Aside():
            return [
                Message("user", entry.question),
                Message("assistant", entry.reply),
                Message("user", render("go_on")),
            ]
    return [from_chat_message(message) for message in entry.to_messages()]


def to_chat_message(turn: Turn) -> ChatMessage:
    """Return a turn's text as a smolagents message."""
    if isinstance(turn, Observation):
        turn = turn.whole
    return ChatMessage(MessageRole(turn.role), [{"type": "text", "text": turn.text}])


def from_chat_message(message: ChatMessage | dict[str, Any]) -> Message:
    """Return a smolagents message as the router's kind."""
    if isinstance(message, dict):
        message = ChatMessage.from_dict(message)
    parts = message.content or ""
    if isinstance(parts, str):
        parts = [{"type": "text", "text": parts}]
    text = "\n".join(part["text"] for part in parts if part["type"] == "text")
    if message.role in ("assistant", "tool-call"):
        return Message("assistant", text)
    if message.role == "system":
        return Message("system", text)
    images = [_png(part["image"]) for part in parts if part["type"] == "image"]
    return Message("user", text, images)


def _png(image: Any) -> bytes:
    file = io.BytesIO()
    image.convert("RGB").save(file, "PNG")
    return file.getvalue()
