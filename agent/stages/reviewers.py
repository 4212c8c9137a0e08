"""The critic, who checks an answer, and the judge, who settles answers that differ.

Each is a new agent with the tools. It is told what was claimed and how, but none of the outputs, so it
must look at the sources for itself.
"""

import itertools
import re
import threading
from collections.abc import Sequence
from dataclasses import replace

from smolagents import ActionStep, Tool

from agent.code_agent import GaiaCodeAgent
from agent.runtime.attempt import Attempt
from agent.runtime.files import copy_attachments
from agent.runtime.prompts import render
from agent.runtime.router_model import RouterModel
from agent.runtime.tool_context import open_context
from agent.stages.answer_form import is_usable
from agent.task import Question, Result
from tools.files.names import file_kind

CRITIC_STEPS, JUDGE_STEPS = 4, 8
_MOST_WORK_CHARS = 6000


class Reviewers:
    """The critic and the judge of one attempt at a question."""

    def __init__(self, question: Question, attempt: Attempt, tools: list[Tool], model: RouterModel) -> None:
        self._question, self._attempt, self._tools, self._model = question, attempt, tools, model
        self._numbers = itertools.count(1)

    def has_critic(self) -> bool:
        """Whether answers are checked: as a stage, or because a strong model's free request is there."""
        attempt = self._attempt
        if "critic" in attempt.settings.stages_off:
            return False
        was_recorded = attempt.recording.has_replies(f"{attempt.trace.agent}/critic-1")
        is_free = self._model.for_attempt(attempt, self._question).has_strong("check")
        return "critic" in attempt.settings.stages or was_recorded or is_free

    def objection(self, answer: str, solver: GaiaCodeAgent) -> str | None:
        """Have the critic check an answer. Return what it found wrong, or None."""
        if self._attempt.recording.next_is_prose(self._attempt.trace.agent):
            verdict = solver.model.reply([]).text  # runs of format 1 can have the verdict among the steps
        else:
            steps = [step.model_output or "" for step in solver.memory.steps if isinstance(step, ActionStep)]
            work = "\n".join(steps)[-min(solver.context.page_chars(), _MOST_WORK_CHARS) :]
            request = render("critic", answer=answer, work=work)
            verdict = self._review(
                "critic", f"critic-{next(self._numbers)}", request, CRITIC_STEPS
            ).raw_answer
        doubt = re.search(r"(?s)\b(?:UN|NOT )SUPPORTED\W*(.*)", verdict)
        return doubt and render("critic_doubts", reason=doubt[1][:1000])

    def judge(self, candidates: Sequence[Result]) -> Result | None:
        """Have the judge investigate where the candidates differ. Return its answer, if it reached one."""
        # In order of text, so that the order does not say which had most votes.
        request = render("judge", candidates=sorted(candidates, key=lambda result: result.answer))
        found = self._review("", "judge", request, JUDGE_STEPS)
        return found if is_usable(found.answer, self._question.text) else None

    def _review(self, role: str, name: str, request: str, steps: int) -> Result:
        """Run a new agent on the question and the request, with a folder and a clock of its own."""
        attempt, question = self._attempt, self._question
        own = replace(
            attempt.of(f"{attempt.trace.agent}/{name}"),
            settings=attempt.settings.but(agent_max_steps=steps, step_ceiling=steps),
            limits=attempt.limits.branch(threading.Event()),
        )
        model = self._model.for_attempt(own, question, "check")
        model.think, model.verdicts = attempt.settings.think_mode != "off", r"SUPPORTED\b" if role else ""
        with attempt.limits.clock_stopped(), open_context(question, own, model.router) as context:
            files = {name: file_kind(name) for name in copy_attachments(question, context)}
            with GaiaCodeAgent(self._tools, model, context, role) as agent:
                seen, agent.task_images = agent.python_executor.look_at(files)
                task = render(
                    "task",
                    question=question.with_context,
                    files=files,
                    seen=seen,
                    missing=question.missing,
                    hints=(),
                )
                reason = agent.run_to_end(f"{task}\n\n{request}")
                found: Result = (
                    agent.result(reason) if reason in ("final", "budget") else agent.best_answer(reason)
                )
        return found
