"""The base class of all that answers questions: GaiaAgent, someone else's agent, or an A2A participant."""

import contextlib
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, cast

from agent.models.faults import ModelError
from agent.runtime.attempt import Attempt
from agent.runtime.events import AnswerEvent, Event, StartEvent, Trace
from agent.runtime.kept_files import keep_files
from agent.runtime.limits import LimitReached, Limits, Paused, Spending, Stopped
from agent.runtime.replay import Recording
from agent.runtime.steering import Steering
from agent.stages import report
from agent.stages.readings import readings_in
from agent.task import Citation, Question, Result, Step
from settings import Settings, UserError


class Solver:
    """A subclass writes `answer`. `solve` adds the limits, the trace and the counts, and catches failures."""

    keeps_folder = False
    """Whether it works in a folder that starts with `Question.earlier_files`, and that `on_folder` gets."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.spending = Spending()
        """The total of all its questions, which the run's budget limits."""

    @property
    def settings(self) -> Settings:
        return self._settings

    def answer(self, question: Question, attempt: Attempt) -> Result:
        """Answer the question. Tokens and dollars are counted in `attempt.limits.spending`."""
        raise NotImplementedError

    def prepare(self) -> int:
        """Get ready, or raise UserError. Return how many questions it can take at once."""
        return 1

    def capacity_now(self) -> int | None:
        """Return how many questions it can take at once, if that can change after `prepare`."""
        return None

    def describe(self) -> dict[str, Any]:
        """Return more fields for the trace's first event."""
        return {}

    def solve(
        self,
        question: Question,
        *,
        on_event: Callable[[Event], None] = lambda _: None,
        on_step: Callable[[Step], None] = lambda _: None,
        stop: threading.Event | None = None,
        number: int = 1,
        recording: Recording | None = None,
        output_folder: Path | None = None,
        on_folder: Callable[[Path, Sequence[Path]], None] | None = None,
        steering: Steering | None = None,
    ) -> Result:
        """Make one attempt at a question. A failure is returned as a Result, not raised.

        Args:
            on_event: Called with each event of the trace.
            on_step: Called with each Step of our own agent.
            stop: Set it to end the attempt early.
            number: Which attempt at this question it is.
            recording: An earlier attempt, to resume or to replay.
            output_folder: Where to keep the files that the code writes. Without it they are deleted.
            on_folder: Called with the working folder and the files that were kept, however the attempt
                ends, just before the folder is deleted.
            steering: Messages from the user, which our own agent reads between its steps.
        """
        start = time.monotonic()
        spending = Spending(parent=self.spending)
        counter = _EventCounter(on_event)
        limits = Limits(self.settings, spending, stop or threading.Event())
        readings = list(question.earlier_readings)
        checks_citations = question.wants_report or "citations" in self.settings.stages

        def take_in(event: Event) -> None:
            if checks_citations:
                readings.extend(readings_in([event]))
            counter.count(event)

        attempt = Attempt(
            self.settings,
            limits,
            Trace(self.settings, take_in, question.task_id, number),
            recording or Recording(),
            on_step,
            steering=steering or Steering(),
            readings=readings,
        )

        with attempt.cleanup:
            result = self._answer_or_failure(question, attempt, output_folder)
            if on_folder and attempt.workspaces:
                with contextlib.suppress(OSError):  # a full disk must not cost the answer
                    on_folder(result.workspace or attempt.workspaces[0], result.files)

        return replace(
            _without_keys(result, self.settings),
            workspace=None,
            work=(),
            steps=result.steps or counter.steps,
            tool_calls=result.tool_calls or counter.tool_calls,
            models=result.models or tuple(counter.models),
            usage=spending.usage,
            seconds=time.monotonic() - start,
        )

    def _answer_or_failure(self, question: Question, attempt: Attempt, output_folder: Path | None) -> Result:
        try:
            return self._answer_with_trace(question, attempt, output_folder)
        except Stopped:
            return Result("stopped", error="Stopped before it had an answer.")
        except Paused as pause:
            return Result("paused", error=str(pause))
        except LimitReached as limit:
            return Result(limit.reason, error=f"It gave no answer within {limit.setting}.")
        except (ModelError, UserError) as error:
            return Result("exception", error=str(error))
        except Exception as error:
            return Result("exception", error=f"{type(error).__name__}: {error}")

    def _answer_with_trace(self, question: Question, attempt: Attempt, output_folder: Path | None) -> Result:
        question.check(self.settings)
        attempt.trace.add(self._start_event(question))
        result = self.answer(question, attempt)
        kept_files = keep_files(result.files, output_folder, attempt.trace)
        event = AnswerEvent(
            type="answer", raw=result.raw_answer, text=result.answer, stop_reason=result.stop_reason
        )
        if question.wants_report and result.answer:
            names = [path.relative_to(output_folder or "").as_posix() for path in kept_files]
            result = report.with_report(_without_keys(result, self.settings), names)
            event["report"] = result.report
        attempt.trace.add(event)
        return replace(result, files=kept_files)

    def _start_event(self, question: Question) -> StartEvent:
        event = {
            "type": "start",
            "question": question.text,
            "files": [path.name for path in question.attachments],
            **self.describe(),
        }
        if question.wants_report:
            event["report"] = True
        if question.earlier:
            event["earlier"] = question.earlier
        if question.earlier_results:
            event["earlier_doubts"] = [result.doubts for result in question.earlier_results]
        return cast(StartEvent, event)


@dataclass
class _EventCounter:
    """Counts the events of a trace on their way to `pass_on`."""

    pass_on: Callable[[Event], None]
    steps: int = 0
    tool_calls: int = 0
    models: list[str] = field(default_factory=list)

    def count(self, event: Event) -> None:
        if event["type"] == "step":
            self.steps += 1
        elif event["type"] == "tool":
            self.tool_calls += 1
        elif event["type"] == "model" and event["model"] not in self.models:
            self.models.append(event["model"])
        self.pass_on(event)


def _without_keys(result: Result, settings: Settings) -> Result:
    return replace(
        result,
        answer=settings.redact(result.answer),
        raw_answer=settings.redact(result.raw_answer),
        error=settings.redact(result.error),
        plan=settings.redact(result.plan),
        evidence=tuple(settings.redact(result.evidence)),
        note=settings.redact(result.note),
        explanation=settings.redact(result.explanation),
        sources=tuple(Citation(**settings.redact(asdict(source))) for source in result.sources),
    )
