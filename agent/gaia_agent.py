"""The agent as its users see it: a question in, one exact string out."""

import os
from collections.abc import Sequence
from pathlib import Path

from agent.pipeline import Pipeline
from agent.solver import Answerer
from agent.task import Assignment, Question
from settings import Settings, UserError

FilePath = str | os.PathLike[str]


class GaiaAgent:
    """Safe to call from many threads, which then share quotas and budgets."""

    def __init__(self, settings: Settings | None = None) -> None:
        self._answerer = local_agent(settings or Settings.load())

    @property
    def settings(self) -> Settings:
        return self._answerer.settings

    def __call__(
        self,
        question: str,
        file_path: FilePath | Sequence[FilePath] | None = None,
        task_id: str | None = None,
    ) -> str:
        """The answer. If there is none, UserError says why: an error is never returned as an answer."""
        paths = [file_path] if isinstance(file_path, str | os.PathLike) else file_path or ()
        attachments = tuple(Path(path) for path in paths if path)
        asked = Question(question, attachments, task_id=task_id or "", graded=bool(task_id))
        answer = self._answerer.solve(Assignment(asked)).answer
        if not answer.text:
            raise UserError(answer.error)
        return answer.text


def local_agent(settings: Settings) -> Answerer:
    """The one that SOLVER names."""
    if settings.solver == "agent":
        return Pipeline(settings)
    from agent.arithmetic import ArithmeticAgent

    return ArithmeticAgent(settings)
