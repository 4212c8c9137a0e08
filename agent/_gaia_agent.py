"""The agent as its users see it: a question in, one exact string out."""

import os
from pathlib import Path

from agent._pipeline import Pipeline
from agent._task import Assignment, Question
from settings import Settings, UserError


class GaiaAgent:
    """Safe to call from many threads, which then share quotas and budgets."""

    def __init__(self, settings: Settings | None = None) -> None:
        self._pipeline = Pipeline(settings or Settings.load())

    @property
    def settings(self) -> Settings:
        return self._pipeline.settings

    def __call__(
        self, question: str, file_path: str | os.PathLike[str] | None = None, task_id: str | None = None
    ) -> str:
        """The answer. If there is none, UserError says why: an error is never returned as an answer."""
        attachments = (Path(file_path),) if file_path else ()
        asked = Question(question, attachments, task_id=task_id or "", graded=bool(task_id))
        answer = self._pipeline.solve(Assignment(asked)).answer
        if not answer.text:
            raise UserError(answer.error)
        return answer.text
