"""Sends questions to a remote A2A agent. Whatever it does, it can fail only the current task."""

import asyncio
import contextlib
import json
import uuid
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from a2a.client import Client
from a2a.helpers import get_data_parts, get_message_text, get_text_parts
from a2a.types import (
    Artifact,
    CancelTaskRequest,
    GetTaskRequest,
    Message,
    Part,
    Role,
    SendMessageRequest,
    StreamResponse,
    Task,
    TaskState,
)
from google.protobuf.json_format import MessageToDict

from agent.runtime.attempt import Attempt
from agent.runtime.events import Trace
from agent.runtime.limits import POLL_SECONDS, LimitReached
from agent.runtime.solver import Solver
from agent.task import Question, Result, Usage
from agentbeats.connection import connect
from agentbeats.purple import USAGE
from harness.media_type import media_type
from scoring import normalize_answer
from settings import Settings

MAX_REPLY_CHARS = 20_000
MAX_ANSWER_CHARS = 2000
MAX_PROGRESS_EVENTS = 1000
_ASK_AGAIN_SECONDS = 0.5
_CANCEL_SECONDS = 2
_UNFINISHED = (TaskState.TASK_STATE_SUBMITTED, TaskState.TASK_STATE_WORKING)


class Participant(Solver):
    """The agent at `url`. It has QUESTION_TIMEOUT_SECONDS to answer each question."""

    def __init__(self, url: str, settings: Settings) -> None:
        super().__init__(settings)
        self._url = url

    def answer(self, question: Question, attempt: Attempt) -> Result:
        exchange = _Exchange(attempt.trace)
        try:
            result = asyncio.run(self._supervise(question, attempt, exchange))
        except LimitReached:
            seconds = self.settings.question_timeout_seconds
            result = Result("timeout", error=f"The participant did not answer within {seconds:g} s.")
        finally:
            said = exchange.usage()
            attempt.limits.spending.add(Usage.from_dict({**said, "cost": None}))
        return replace(result, steps=said["steps"], tool_calls=said["tool_calls"])

    async def _supervise(self, question: Question, attempt: Attempt, exchange: "_Exchange") -> Result:
        asking = asyncio.create_task(self._ask(question, exchange))
        try:
            while not (await asyncio.wait([asking], timeout=POLL_SECONDS))[0]:
                attempt.limits.check()
            return asking.result()
        finally:
            asking.cancel()
            await asyncio.wait([asking])

    async def _ask(self, question: Question, exchange: "_Exchange") -> Result:
        try:
            async with connect(self._url, self.settings) as client:
                await exchange.follow(client, _message(question))
            return self._result(exchange.task, exchange.reply(), question)
        except Exception as error:
            cause = self.settings.redact(str(error) or type(error).__name__).splitlines()[0][:300]
            return Result("exception", error=f"The participant could not be understood or reached: {cause}")

    def _result(self, task: Task, reply: str, question: Question) -> Result:
        if task.status.state != TaskState.TASK_STATE_COMPLETED:
            state = TaskState.Name(task.status.state).removeprefix("TASK_STATE_").lower().replace("_", " ")
            reason = self.settings.redact(get_message_text(task.status.message))[:300]
            return Result("no_answer", error=f"The participant's task ended as {state}. {reason}".strip())
        raw = self.settings.redact(reply)[-MAX_REPLY_CHARS:]  # an answer comes after its reasoning
        text = normalize_answer(raw, question.text)
        if not text or len(text) > MAX_ANSWER_CHARS:
            return Result("no_answer", raw_answer=raw, error="The participant's reply holds no short answer.")
        return Result("final", text, raw)


def _message(question: Question) -> Message:
    """Return a message with the question and its files, but no id by which to look its answer up."""
    parts = [Part(text=question.text)]
    for path in question.attachments:
        kind = media_type(path.name)
        parts.append(Part(raw=path.read_bytes(), filename=path.name, media_type=kind))
    return Message(role=Role.ROLE_USER, message_id=uuid.uuid4().hex, parts=parts)


class _Exchange:
    """One question's task, as the participant's updates build it up."""

    def __init__(self, trace: Trace) -> None:
        self.task = Task()
        self._trace, self._updates = trace, 0

    async def follow(self, client: Client, message: Message) -> None:
        """Send the message, and follow its task until that ends."""
        try:
            async for update in client.send_message(SendMessageRequest(message=message)):
                self._apply(update)
                if self.task.status.state and self.task.status.state not in _UNFINISHED:
                    return
            while self.task.status.state in _UNFINISHED:  # it does not stream, or its stream ended early
                await asyncio.sleep(_ASK_AGAIN_SECONDS)
                self.task = await client.get_task(GetTaskRequest(id=self.task.id))
        except asyncio.CancelledError:
            if self.task.id:
                with contextlib.suppress(Exception):
                    await asyncio.wait_for(
                        client.cancel_task(CancelTaskRequest(id=self.task.id)), _CANCEL_SECONDS
                    )
            raise

    def reply(self) -> str:
        """Return the last artifact that says anything, or else the closing message."""
        places = [
            *(artifact.parts for artifact in reversed(self.task.artifacts)),
            self.task.status.message.parts,
        ]
        return next(filter(None, map(_text, places)), "")

    def usage(self) -> dict[str, int]:
        """Return what the participant says that it used."""
        said = {key: value for artifact in self.task.artifacts for key, value in artifact.metadata.items()}
        counts = {name: said.get(name) for name in USAGE}
        return {name: int(n) if isinstance(n, float) and 0 <= n < 1e12 else 0 for name, n in counts.items()}

    def _apply(self, update: StreamResponse) -> None:
        match update.WhichOneof("payload"):
            case "task":
                self.task = update.task
            case "message":
                self.task.status.state = TaskState.TASK_STATE_COMPLETED
                self.task.status.message.CopyFrom(update.message)
            case "artifact_update":
                self._add(update.artifact_update.artifact, update.artifact_update.append)
            case "status_update":
                self.task.id = update.status_update.task_id
                self.task.status.CopyFrom(update.status_update.status)
                self._note(MessageToDict(update.status_update.metadata))

    def _add(self, artifact: Artifact, append: bool) -> None:
        earlier = next((old for old in self.task.artifacts if old.artifact_id == artifact.artifact_id), None)
        if earlier is None:
            self.task.artifacts.append(artifact)
        elif not append:
            earlier.CopyFrom(artifact)
        else:
            for part in artifact.parts:
                if part.HasField("text") and earlier.parts and earlier.parts[-1].HasField("text"):
                    earlier.parts[-1].text += part.text  # chunks can split a word
                else:
                    earlier.parts.append(part)

    def _note(self, metadata: dict[str, Any]) -> None:
        text = get_message_text(self.task.status.message)[:1000]
        checked = metadata.get("check") in ("tool", "verify") and isinstance(metadata.get("passed"), bool)
        if (text or checked) and self._updates < MAX_PROGRESS_EVENTS:
            self._updates += 1
            self._trace.note(
                "progress", text=text, **{key: metadata[key] for key in ("check", "passed") if checked}
            )


def _text(parts: Sequence[Part]) -> str:
    """Return an `answer` in a data part, or else the text, or else the data."""
    data = get_data_parts(parts)
    named = [item["answer"] for item in data if isinstance(item, dict) and item.get("answer") is not None]
    text = "\n".join(get_text_parts(parts)).strip()
    return _written(named[-1]) if named else text or "\n".join(map(_written, data))


def _written(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(_written, value))
    if isinstance(value, float) and value.is_integer():  # data parts carry every number as a float
        return str(int(value))
    return value if isinstance(value, str) else json.dumps(value)
