"""Parses an assessment request. No field of a request can name a path on the server."""

import json
from typing import Annotated, Literal, Self

from a2a.helpers import get_data_parts, get_message_text
from a2a.types import Message
from pydantic import (
    AfterValidator,
    Base64Bytes,
    BaseModel,
    ConfigDict,
    Field,
    HttpUrl,
    PositiveInt,
    StringConstraints,
    ValidationError,
    model_validator,
)

from agent.task import MAX_QUESTION_CHARS
from agentbeats.executor import Rejected
from tools.support.context import safe_name

MAX_TASKS = 1000
_MAX_PROBLEMS = 5
_MAX_FIELD_CHARS = 100


def _plain_name(name: str) -> str:
    if safe_name(name) != name:
        raise ValueError("a file's name must be a plain name, not a path")
    return name


def _without_login(url: HttpUrl) -> HttpUrl:
    if url.username or url.password or url.query:
        raise ValueError("the address cannot hold a login or a query; set A2A_PARTICIPANT_TOKEN on green")
    return url


_Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
_Url = Annotated[HttpUrl, AfterValidator(_without_login)]
_FileName = Annotated[str, AfterValidator(_plain_name)]
_QuestionText = Annotated[str, StringConstraints(pattern=r"\S", max_length=MAX_QUESTION_CHARS)]
_AnswerText = Annotated[str, StringConstraints(pattern=r"\S", max_length=2000)]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class InlineTask(_Strict):
    """A task that is sent in the request itself, with its files in base64."""

    task_id: _Name
    question: _QuestionText
    answer: _AnswerText | None = None
    level: int | None = None
    files: dict[_FileName, Base64Bytes] = Field({}, max_length=32)


class Config(_Strict):
    """Which tasks to send, and how. docs/reference/agentbeats.md describes each field."""

    task_set: Literal["arithmetic", "practice", "course", "gaia"] = "arithmetic"
    tasks: list[InlineTask] | None = Field(default=None, min_length=1, max_length=MAX_TASKS)
    levels: list[int] = []
    task_ids: list[_Name] = []
    limit: PositiveInt | None = None
    seed: int | None = None  # shuffles the tasks before the limit is applied
    concurrency: int = Field(default=4, ge=1, le=16)
    timeout_seconds: float | None = Field(default=None, gt=0, le=7200)

    @model_validator(mode="after")
    def _one_set_of_tasks(self) -> Self:
        if not self.tasks:
            return self
        if "task_set" in self.model_fields_set:
            raise ValueError("give either task_set or tasks, not both")
        ids = {task.task_id for task in self.tasks}
        if len(ids) < len(self.tasks):
            raise ValueError("two tasks have the same task_id")
        return self


class Assessment(BaseModel):
    """A request to green: one participant's role and address, and the config."""

    participants: dict[_Name, _Url] = Field(min_length=1, max_length=1)
    config: Config = Config()

    @classmethod
    def of(cls, message: Message) -> Self:
        """Parse a message's JSON text or data part. Raise Rejected if it is not a valid request."""
        data_parts = get_data_parts(message.parts)
        if data_parts:
            return cls.from_json(json.dumps(data_parts[0]))
        return cls.from_json(get_message_text(message))

    @classmethod
    def from_json(cls, text: str) -> Self:
        """Parse a request. Raise Rejected if it is not valid."""
        try:
            return cls.model_validate_json(text)
        except ValidationError as error:
            raise Rejected(f"The request is not valid. {_describe_problems(error)}.") from None


def _describe_problems(error: ValidationError) -> str:
    """Return the first few problems of a request, each after the name of its field."""
    descriptions = []
    for problem in error.errors()[:_MAX_PROBLEMS]:
        field = ".".join(str(part) for part in problem["loc"])
        place = field[:_MAX_FIELD_CHARS] or "the message"
        complaint = problem["msg"].removeprefix("Value error, ")
        descriptions.append(f"{place}: {complaint}")
    return "; ".join(descriptions)
