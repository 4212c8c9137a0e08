"""Runs a role's blocking work as an A2A task: in a thread, a few at a time, with progress and cancelling."""

import asyncio
import contextlib
import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

from a2a.server.agent_execution import AgentExecutor, RequestContext
from a2a.server.events import EventQueue
from a2a.server.tasks import TaskUpdater
from a2a.types import AgentSkill, Artifact, Message, Part, Task, TaskState, TaskStatus

from common import in_thread
from settings import Settings, UserError

UNFINISHED_STATES = (TaskState.TASK_STATE_SUBMITTED, TaskState.TASK_STATE_WORKING)
MAX_WAITING = 32
_PROGRESS_CHARS = 300
_CLEANUP_SECONDS = 10
_log = logging.getLogger(__name__)


class Rejected(UserError):
    """The request is not valid, so no work was done on it."""


@dataclass(frozen=True)
class Work:
    """One request: its message, an event that is set if it is cancelled, and a way to report progress."""

    message: Message
    stop: threading.Event
    report: Callable[[str, dict[str, Any]], None]
    """Streams a line of progress and its metadata to the caller."""


class ServedRole(Protocol):
    """What the server needs from green or purple. `at_once` is how many requests may run together."""

    name: str
    skill: AgentSkill
    at_once: int

    def perform(self, work: Work) -> Artifact:
        """Do the work and return its result. Raise Rejected for a bad request, or UserError for a failure."""


class RoleExecutor(AgentExecutor):
    """What the A2A SDK calls for each request. It turns a role's result or error into the task's end."""

    def __init__(self, role: ServedRole, settings: Settings) -> None:
        self._role = role
        self._settings = settings
        self._slots = asyncio.Semaphore(role.at_once)
        self._admitted = 0  # the requests that are running or waiting

    async def execute(self, context: RequestContext, event_queue: EventQueue) -> None:
        updater = _updater(context, event_queue)
        # The request is left out of the task's history, where other callers could read its references.
        status = TaskStatus(state=TaskState.TASK_STATE_SUBMITTED)
        task = Task(id=updater.task_id, context_id=updater.context_id, status=status)
        await event_queue.enqueue_event(task)
        try:
            artifact = await self._perform_when_free(context.message or Message(), updater)
        except Rejected as error:
            await updater.reject(self._message(str(error), updater))
        except UserError as error:
            await updater.failed(self._message(str(error), updater))
        except Exception as error:
            _log.error("Task %s failed: %s", updater.task_id, self._settings.redact(repr(error)))
            await updater.failed(self._message("The server failed. Its log says why.", updater))
        else:
            parts = list(artifact.parts)
            metadata = dict(artifact.metadata)
            await updater.add_artifact(parts, name=artifact.name, metadata=metadata)
            await updater.complete()

    async def cancel(self, context: RequestContext, event_queue: EventQueue) -> None:
        """Mark the task as cancelled. The SDK then cancels `execute`, which stops the thread."""
        await _updater(context, event_queue).cancel()

    async def _perform_when_free(self, message: Message, updater: TaskUpdater) -> Artifact:
        if self._admitted >= self._role.at_once + MAX_WAITING:
            raise Rejected("The server is busy. Send the request again later.")
        self._admitted += 1
        try:
            async with self._slots:
                await updater.start_work()
                return await self._perform(message, updater)
        finally:
            self._admitted -= 1

    async def _perform(self, message: Message, updater: TaskUpdater) -> Artifact:
        """Have the role do the work in a thread. If we are cancelled, tell it to stop."""
        loop = asyncio.get_running_loop()
        stop = threading.Event()

        def report(text: str, metadata: dict[str, Any]) -> None:
            if stop.is_set():
                return
            line = self._settings.redact(text)[:_PROGRESS_CHARS]  # in this order, or half a key could stay
            status = self._message(line, updater)
            update = updater.update_status(TaskState.TASK_STATE_WORKING, status, metadata=metadata)
            with contextlib.suppress(Exception):  # progress that cannot be sent must not cost the result
                asyncio.run_coroutine_threadsafe(update, loop).result(_CLEANUP_SECONDS)

        work = Work(message, stop, report)
        result = asyncio.wrap_future(in_thread(lambda: self._role.perform(work)))
        try:
            return await asyncio.shield(result)
        except asyncio.CancelledError:
            stop.set()
            with contextlib.suppress(Exception):  # the slot is kept until the thread has cleaned up
                await asyncio.wait_for(asyncio.shield(result), _CLEANUP_SECONDS)
            raise

    def _message(self, text: str, updater: TaskUpdater) -> Message:
        return updater.new_agent_message([Part(text=self._settings.redact(text))])


def _updater(context: RequestContext, queue: EventQueue) -> TaskUpdater:
    return TaskUpdater(queue, context.task_id or "", context.context_id or "")
