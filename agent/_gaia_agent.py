"""The agent as its users see it: a question in, one exact string out."""

import os
from pathlib import Path

from agent._answerer import Answerer
from agent._job import Job
from agent._pipeline import attempt
from agent._task import Answer, Question
from agent._trace import Event
from agent._vote import vote
from settings import UserError

_SHAPE_AN_ATTEMPT = """
    agent_max_steps pipeline_depth stages_on stages_off vote_runs step_timeout_seconds sandbox_memory_mb
"""


class GaiaAgent(Answerer):
    def __call__(
        self, question: str, file_path: str | os.PathLike[str] | None = None, task_id: str | None = None
    ) -> str:
        """The answer. If there is none, UserError says why: an error is never returned as an answer."""
        attachments = (Path(file_path),) if file_path else ()
        answer = self.solve(
            Question(question, attachments, task_id=task_id or "", graded=bool(task_id))
        ).answer
        if not answer.text:
            raise UserError(answer.error)
        return answer.text

    def _answer(self, job: Job) -> Answer:
        return vote(job, attempt) if job.has("vote") else attempt(job)

    def _description(self) -> Event:
        return {"settings": {name: getattr(self.settings, name) for name in _SHAPE_AN_ATTEMPT.split()}}
