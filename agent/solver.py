"""What surrounds any way of answering: the clock, the budget, the trace, and failures as stop reasons."""

import abc
import time
from collections.abc import Iterable
from dataclasses import replace

from agent.events import Event, Trace
from agent.job import Job
from agent.limits import Control, LimitReached, Paused, Spending, Stopped
from agent.models.router import ModelError, Router
from agent.recording import Recording
from agent.task import Answer, Assignment, Outcome
from settings import Settings, UserError

AT_ONCE = 8


class Answerer(abc.ABC):
    """Safe to call from many threads, which then share quotas, budgets and what is learned of each model."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.router = Router(self.settings)
        self.spending = Spending()

    def prepare(self) -> int:
        """Find the models, or raise UserError. Returns how many questions to take at once."""
        return 1 if self.router.main().provider.local else AT_ONCE

    def solve(self, assignment: Assignment) -> Outcome:
        """How it ended and what it cost."""
        start, spent, question = time.monotonic(), Spending(parent=self.spending), assignment.question

        def record(event: Event) -> None:
            spent.steps += event["type"] == "step"
            spent.tool_calls += event["type"] == "tool"
            spent.models += [event["model"]] if event["type"] == "model" else []
            assignment.on_event(event)

        control = Control(self.settings, spent, assignment.stop)
        trace = Trace(self.settings, record, question.task_id, assignment.attempt)
        recording = self._recording(assignment.interrupted)
        answer = self._guarded(Job(self.settings, question, self.router, control, trace, recording))
        hidden = {name: self.settings.redact(getattr(answer, name)) for name in ("text", "raw", "error")}
        return Outcome(
            answer=replace(answer, **hidden),
            steps=spent.steps,
            tool_calls=spent.tool_calls,
            input_tokens=spent.input_tokens,
            output_tokens=spent.output_tokens,
            cost=spent.dollars if spent.all_priced else None,
            seconds=time.monotonic() - start,
            models=tuple(dict.fromkeys(spent.models)),
        )

    def _recording(self, events: Iterable[Event]) -> Recording:
        return Recording(events)

    @abc.abstractmethod
    def _answer(self, job: Job) -> Answer: ...

    def _description(self) -> Event:
        """What a replay must know about this agent."""
        return {}

    def _guarded(self, job: Job) -> Answer:
        try:
            job.question.check(self.settings)
            files = [path.name for path in job.question.attachments]
            job.trace("start", question=job.question.text, files=files, **self._description())
            answer = self._answer(job)
            job.trace("answer", raw=answer.raw, text=answer.text, stop_reason=answer.stop_reason)
        except Stopped:
            return Answer("stopped", error="Stopped before it had an answer.")
        except Paused as pause:
            return Answer("paused", error=str(pause))
        except LimitReached as limit:
            return Answer(limit.reason, error=f"It gave no answer within {limit.setting}.")
        except (ModelError, UserError) as error:
            return Answer("exception", error=str(error))
        except Exception as error:
            return Answer("exception", error=f"{type(error).__name__}: {error}")
        return answer
