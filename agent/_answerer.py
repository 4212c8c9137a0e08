"""What surrounds any way of answering: the clock, the budget, the trace, and failures as stop reasons."""

import abc
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace

from agent._control import Control, Paused, Spending, Stopped
from agent._job import Job
from agent._recording import Recording
from agent._task import Answer, Outcome, Question
from agent._trace import Event, Trace
from agent.models._router import ModelError, Router
from settings import Settings, UserError

AT_ONCE = 8


class Answerer(abc.ABC):
    """Safe to call from many threads, which then share quotas, budgets and what is learned of each model."""

    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or Settings.load()
        self.router = Router(self.settings)
        self.spending = Spending()

    def prepare(self) -> int:
        """Find the models, or raise UserError. Returns how many questions to take at once."""
        return 1 if self.router.main().provider.local else AT_ONCE

    def solve(
        self,
        question: Question,
        on_event: Callable[[Event], None] = lambda _: None,
        stop: threading.Event | None = None,
        attempt_number: int = 1,
        interrupted: Iterable[Event] = (),
    ) -> Outcome:
        """How it ended and what it cost. It carries on from an `interrupted` attempt's events."""
        start, counts, models = time.monotonic(), Counter[str](), dict[str, None]()

        def record(event: Event) -> None:
            counts[event["type"]] += 1
            if event["type"] == "model":
                models[event["model"]] = None
            on_event(event)

        spent = Spending(parent=self.spending)
        control = Control(self.settings, spent, stop or threading.Event())
        trace = Trace(self.settings, record, question.task_id, attempt_number)
        answer = self._guarded(
            Job(self.settings, question, self.router, control, trace, self._recording(interrupted))
        )
        hidden = {name: self.settings.redact(getattr(answer, name)) for name in ("text", "raw", "error")}
        return Outcome(
            answer=replace(answer, **hidden),
            steps=counts["step"],
            tool_calls=counts["tool"],
            input_tokens=spent.input_tokens,
            output_tokens=spent.output_tokens,
            cost=spent.cost,
            seconds=time.monotonic() - start,
            models=tuple(models),
        )

    def _recording(self, events: Iterable[Event]) -> Recording:
        return Recording(events)

    @abc.abstractmethod
    def _answer(self, job: Job) -> Answer: ...

    @abc.abstractmethod
    def _description(self) -> Event:
        """What a replay must know about this agent."""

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
        except (ModelError, UserError) as error:
            return Answer("exception", error=str(error))
        except Exception as error:
            return Answer("exception", error=f"{type(error).__name__}: {error}")
        return answer
