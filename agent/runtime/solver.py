"""The base class of all that answers questions: GaiaAgent, someone else's agent, or an A2A participant."""

import contextlib
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from agent.models.faults import ModelError
from agent.runtime.attempt import Attempt
from agent.runtime.events import AnswerEvent, Event, StartEvent, Trace
from agent.runtime.files import keep_files
from agent.runtime.limits import LimitReached, Limits, Paused, Spending, Stopped
from agent.runtime.replay import Recording
from agent.task import Question, Result
from settings import Settings, UserError

QUESTIONS_AT_ONCE = 8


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

    def expect(self, questions: int) -> None:
        """Learn how many questions are about to be asked, in order to share a daily quota between them.

        A run calls this before each batch of questions, a pass over the doubtful answers included.
        """

    def has_spare_quota(self) -> bool:
        """Whether a strong model has free requests left today, which a second look at an answer could use."""
        return False

    def describe(self) -> dict[str, Any]:
        """Return more fields for the trace's first event."""
        return {}

    def solve(
        self,
        question: Question,
        *,
        on_event: Callable[[Event], None] = lambda _: None,
        stop: threading.Event | None = None,
        number: int = 1,
        recording: Recording | None = None,
        output_folder: Path | None = None,
        on_folder: Callable[[Path, Sequence[Path]], None] | None = None,
    ) -> Result:
        """Make one attempt at a question. A failure is returned as a Result, not raised.

        Args:
            on_event: Called with each event of the trace.
            stop: Set it to end the attempt early.
            number: Which attempt at this question it is.
            recording: An earlier attempt, to resume or to replay.
            output_folder: Where to keep the files that the code writes. Without it they are deleted.
            on_folder: Called with the working folder and the files that were kept, however the attempt
                ends, just before the folder is deleted.
        """
        start, spent = time.monotonic(), Spending(parent=self.spending)
        counts, models = Counter[str](), list[str]()

        def count(event: Event) -> None:
            counts[event["type"]] += 1
            if event["type"] == "model":
                models.append(event["model"])
            on_event(event)

        limits = Limits(self.settings, spent, stop or threading.Event())
        trace = Trace(self.settings, count, question.task_id, number)
        attempt = Attempt(self.settings, limits, trace, recording or Recording())
        with attempt.cleanup:
            result = self._answer_or_failure(question, attempt, output_folder)
            if on_folder and attempt.workspaces:
                with contextlib.suppress(OSError):  # a full disk must not cost the answer
                    on_folder(result.workspace or attempt.workspaces[0], result.files)
        redact = self.settings.redact
        return replace(
            result,
            workspace=None,
            answer=redact(result.answer),
            raw_answer=redact(result.raw_answer),
            error=redact(result.error),
            plan=redact(result.plan),
            evidence=tuple(redact(result.evidence)),
            note=redact(result.note),
            steps=result.steps or counts["step"],
            tool_calls=result.tool_calls or counts["tool"],
            usage=spent.usage,
            seconds=time.monotonic() - start,
            models=result.models or tuple(dict.fromkeys(models)),
        )

    def _answer_or_failure(self, question: Question, attempt: Attempt, output_folder: Path | None) -> Result:
        try:
            question.check(self.settings)
            names = [path.name for path in question.attachments]
            start = {"type": "start", "question": question.text, "files": names, **self.describe()}
            start |= {"earlier": question.earlier} if question.earlier else {}
            attempt.trace.add(cast(StartEvent, start))
            result = self.answer(question, attempt)
            result = replace(result, files=keep_files(result.files, output_folder, attempt.trace))
            attempt.trace.add(
                AnswerEvent(
                    type="answer", raw=result.raw_answer, text=result.answer, stop_reason=result.stop_reason
                )
            )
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
        return result
