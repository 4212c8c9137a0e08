"""Follows one A2A task of a participant to its end, and reads its reply and its usage out of it."""

import asyncio
import contextlib
import json
from collections.abc import Sequence
from typing import Any

from a2a.client import Client
from a2a.helpers import get_data_parts, get_message_text, get_text_parts
from a2a.types import (
    Artifact,
    CancelTaskRequest,
    GetTaskRequest,
    Message,
    Part,
    SendMessageRequest,
    StreamResponse,
    Task,
    TaskState,
)
from google.protobuf.json_format import MessageToDict

from agent.runtime.events import Trace
from agentbeats.executor import UNFINISHED_STATES
from agentbeats.purple import USAGE_FIELDS

MAX_PROGRESS_EVENTS = 1000
_MAX_PROGRESS_CHARS = 1000
_MAX_COUNT = 1e12
_ASK_AGAIN_SECONDS = 0.5
_CANCEL_SECONDS = 2


class TaskExchange:
    """One question's task, as the participant's updates build it up. Its progress goes into the trace."""

    def __init__(self, trace: Trace) -> None:
        self.task = Task()
        self._trace = trace
        self._progress_count = 0

    async def follow(self, client: Client, message: Message) -> None:
        """Send the message, and follow its task until that ends. If we are cancelled, so is the task."""
        try:
            async for update in client.send_message(SendMessageRequest(message=message)):
                self._apply(update)
                state = self.task.status.state
                if state and state not in UNFINISHED_STATES:
                    return
            while (
                self.task.status.state in UNFINISHED_STATES
            ):  # it does not stream, or its stream ended early
                await asyncio.sleep(_ASK_AGAIN_SECONDS)
                self.task = await client.get_task(GetTaskRequest(id=self.task.id))
        except asyncio.CancelledError:
            await self._cancel(client)
            raise

    def reply(self) -> str:
        """Return the last artifact that says anything, or else the closing message."""
        for artifact in reversed(self.task.artifacts):
            text = _text_of(artifact.parts)
            if text:
                return text
        return _text_of(self.task.status.message.parts)

    def reported_counts(self) -> dict[str, int]:
        """Return the steps, tool calls and tokens that the participant says it used. What it omits is 0."""
        metadata: dict[str, Any] = {}
        for artifact in self.task.artifacts:
            metadata.update(artifact.metadata.items())
        return {name: _as_count(metadata.get(name)) for name in USAGE_FIELDS}

    async def _cancel(self, client: Client) -> None:
        if self.task.id:
            with contextlib.suppress(Exception):
                request = CancelTaskRequest(id=self.task.id)
                await asyncio.wait_for(client.cancel_task(request), _CANCEL_SECONDS)

    def _apply(self, update: StreamResponse) -> None:
        match update.WhichOneof("payload"):
            case "task":
                self.task = update.task
            case "message":
                self.task.status.state = TaskState.TASK_STATE_COMPLETED
                self.task.status.message.CopyFrom(update.message)
            case "artifact_update":
                self._add_artifact(update.artifact_update.artifact, update.artifact_update.append)
            case "status_update":
                self.task.id = update.status_update.task_id
                self.task.status.CopyFrom(update.status_update.status)
                self._note_progress(MessageToDict(update.status_update.metadata))

    def _add_artifact(self, artifact: Artifact, append: bool) -> None:
        """Add an artifact. If an earlier one has its id, it replaces that, or with `append` continues it."""
        earlier = self._find_artifact(artifact.artifact_id)
        if earlier is None:
            self.task.artifacts.append(artifact)
        elif append:
            for part in artifact.parts:
                _append_part(earlier, part)
        else:
            earlier.CopyFrom(artifact)

    def _find_artifact(self, artifact_id: str) -> Artifact | None:
        artifact: Artifact
        for artifact in self.task.artifacts:
            if artifact.artifact_id == artifact_id:
                return artifact
        return None

    def _note_progress(self, metadata: dict[str, Any]) -> None:
        """Put the task's status in the trace, with the outcome of any check that the metadata reports."""
        text = get_message_text(self.task.status.message)[:_MAX_PROGRESS_CHARS]
        check = {}
        if metadata.get("check") in ("tool", "verify") and isinstance(metadata.get("passed"), bool):
            check = {"check": metadata["check"], "passed": metadata["passed"]}
        if (text or check) and self._progress_count < MAX_PROGRESS_EVENTS:
            self._progress_count += 1
            self._trace.note("progress", text=text, **check)


def _append_part(artifact: Artifact, part: Part) -> None:
    if part.HasField("text") and artifact.parts and artifact.parts[-1].HasField("text"):
        artifact.parts[-1].text += part.text  # chunks can split a word
    else:
        artifact.parts.append(part)


def _as_count(value: object) -> int:
    if isinstance(value, float) and 0 <= value < _MAX_COUNT:  # metadata carries every number as a float
        return int(value)
    return 0


def _text_of(parts: Sequence[Part]) -> str:
    """Return an `answer` in a data part, or else the text, or else the data."""
    values = get_data_parts(parts)
    for value in reversed(values):
        if isinstance(value, dict) and value.get("answer") is not None:
            return _as_text(value["answer"])
    text = "\n".join(get_text_parts(parts)).strip()
    if text:
        return text
    return "\n".join(_as_text(value) for value in values)


def _as_text(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        return ", ".join(_as_text(item) for item in value)
    if isinstance(value, float) and value.is_integer():  # data parts carry every number as a float
        return str(int(value))
    return json.dumps(value)
