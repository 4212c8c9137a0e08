"""Parses an assessment request and picks its tasks. No field of a request can name a path on the server."""

import contextlib
import json
import random
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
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
from harness.selection import Selection
from harness.sources import Source, open_source
from harness.store.records import Task
from settings import Settings, UserError
from tools.support.context import safe_name

MAX_TASKS = 1000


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


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class InlineTask(_Strict):
    task_id: _Name
    question: Annotated[str, StringConstraints(pattern=r"\S", max_length=MAX_QUESTION_CHARS)]
    answer: Annotated[str, StringConstraints(pattern=r"\S", max_length=2000)] | None = None
    level: int | None = None
    files: dict[Annotated[str, AfterValidator(_plain_name)], Base64Bytes] = Field({}, max_length=32)


class Config(_Strict):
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
        if self.tasks and "task_set" in self.model_fields_set:
            raise ValueError("give either task_set or tasks, not both")
        if self.tasks and len({task.task_id for task in self.tasks}) < len(self.tasks):
            raise ValueError("two tasks have the same task_id")
        return self


class Assessment(BaseModel):
    participants: dict[_Name, _Url] = Field(min_length=1, max_length=1)
    config: Config = Config()

    @classmethod
    def of(cls, message: Message) -> Self:
        """Parse a message's JSON text or data part. Raise Rejected if it is not a valid request."""
        data = get_data_parts(message.parts)
        return cls.from_json(json.dumps(data[0]) if data else get_message_text(message))

    @classmethod
    def from_json(cls, text: str) -> Self:
        try:
            return cls.model_validate_json(text)
        except ValidationError as error:
            problems = (
                f"{'.'.join(map(str, problem['loc']))[:100] or 'the message'}: "
                + problem["msg"].removeprefix("Value error, ")
                for problem in error.errors()[:5]
            )
            raise Rejected(f"The request is not valid. {'; '.join(problems)}.") from None


@contextlib.contextmanager
def open_tasks(
    config: Config, settings: Settings, name: str | None = None
) -> Iterator[tuple[Source, list[str]]]:
    """Yield the chosen tasks as a source, and the ids left out because no remote agent can answer them.

    `name` is any source, to use in place of the config's task set.
    """
    with contextlib.ExitStack() as stack:
        if config.tasks:
            source = _inline_source(config.tasks, settings)
        else:
            source = stack.enter_context(open_source(name or config.task_set, settings))
        tasks = source.tasks()
        try:
            tasks = Selection(levels=config.levels, ids=config.task_ids).filter(tasks)
        except UserError as error:
            raise Rejected(str(error)) from None
        local = _practice_site_tasks() if source.name == "practice" else set()
        chosen = [task for task in tasks if task.task_id not in local]
        if not chosen:
            raise Rejected(
                "These tasks need the practice site, which a remote agent cannot reach. Choose others."
            )
        if config.seed is not None:
            random.Random(config.seed).shuffle(chosen)
        left_out = [task.task_id for task in tasks if task.task_id in local]
        yield replace(source, tasks=lambda: chosen[: config.limit]), left_out


def _inline_source(given: list[InlineTask], settings: Settings) -> Source:
    files = {task.task_id: task.files for task in given}
    tasks = [
        Task(
            task_id=task.task_id,
            question=task.question,
            level=task.level,
            file_names=tuple(task.files),
            reference_answer=task.answer,
        )
        for task in given
    ]

    def fetch(task: Task, name: str, destination: Path) -> None:
        destination.write_bytes(files[task.task_id][name])

    return Source("inline", settings, lambda: tasks, fetch)


def _practice_site_tasks() -> set[str]:
    """Return the ids of the tasks about the practice site, which only this machine can reach."""
    from harness.practice.questions import web

    return {f"practice-{name.replace('_', '-')}" for name in vars(web)}
