"""Sends questions to a remote A2A agent. Whatever it does, it can fail only the current task."""

import asyncio
import uuid
from dataclasses import replace

from a2a.helpers import get_message_text
from a2a.types import Message, Part, Role, Task, TaskState

from agent.runtime.attempt import Attempt
from agent.runtime.limits import LimitReached
from agent.runtime.solver import Solver
from agent.task import Question, Result, Usage
from agentbeats.connection import connect
from agentbeats.exchange import TaskExchange
from harness.media_type import media_type
from scoring import normalize_answer
from settings import Settings

MAX_REPLY_CHARS = 20_000
MAX_ANSWER_CHARS = 2000
_MAX_REASON_CHARS = 300
_CHECK_SECONDS = 0.05


class Participant(Solver):
    """The agent at `url`. It has QUESTION_TIMEOUT_SECONDS to answer each question."""

    def __init__(self, url: str, settings: Settings) -> None:
        super().__init__(settings)
        self._url = url

    def answer(self, question: Question, attempt: Attempt) -> Result:
        exchange = TaskExchange(attempt.trace)
        try:
            result = asyncio.run(self._ask_within_limits(question, attempt, exchange))
        except LimitReached:
            seconds = self.settings.question_timeout_seconds
            result = Result("timeout", error=f"The participant did not answer within {seconds:g} s.")
        finally:
            counts = exchange.reported_counts()
            usage = Usage.from_dict(counts)
            attempt.limits.spending.add(replace(usage, cost=None))
        return replace(result, steps=counts["steps"], tool_calls=counts["tool_calls"])

    async def _ask_within_limits(
        self, question: Question, attempt: Attempt, exchange: TaskExchange
    ) -> Result:
        """Ask, but cancel that as soon as the attempt is stopped or its time is up."""
        asking = asyncio.create_task(self._ask(question, exchange))
        try:
            while True:
                await asyncio.wait([asking], timeout=_CHECK_SECONDS)
                if asking.done():
                    return asking.result()
                attempt.limits.check()
        finally:
            asking.cancel()
            await asyncio.wait([asking])

    async def _ask(self, question: Question, exchange: TaskExchange) -> Result:
        try:
            async with connect(self._url, self.settings) as client:
                await exchange.follow(client, _as_message(question))
            return self._result(exchange.task, exchange.reply(), question)
        except Exception as error:
            description = self.settings.redact(str(error) or type(error).__name__)
            cause = description.splitlines()[0][:_MAX_REASON_CHARS]
            return Result("exception", error=f"The participant could not be understood or reached: {cause}")

    def _result(self, task: Task, reply: str, question: Question) -> Result:
        if task.status.state != TaskState.TASK_STATE_COMPLETED:
            reason = self.settings.redact(get_message_text(task.status.message))[:_MAX_REASON_CHARS]
            error = f"The participant's task ended as {_state_in_words(task)}. {reason}"
            return Result("no_answer", error=error.strip())
        raw = self.settings.redact(reply)[-MAX_REPLY_CHARS:]  # an answer comes after its reasoning
        answer = normalize_answer(raw, question.text)
        if not answer or len(answer) > MAX_ANSWER_CHARS:
            return Result("no_answer", raw_answer=raw, error="The participant's reply holds no short answer.")
        return Result("final", answer, raw)


def _as_message(question: Question) -> Message:
    """Return a message with the question and its files, but no id by which to look its answer up."""
    parts = [Part(text=question.text)]
    for path in question.attachments:
        parts.append(Part(raw=path.read_bytes(), filename=path.name, media_type=media_type(path.name)))
    return Message(role=Role.ROLE_USER, message_id=uuid.uuid4().hex, parts=parts)


def _state_in_words(task: Task) -> str:
    """Return a state such as TASK_STATE_INPUT_REQUIRED as "input required"."""
    name: str = TaskState.Name(task.status.state)
    return name.removeprefix("TASK_STATE_").lower().replace("_", " ")
