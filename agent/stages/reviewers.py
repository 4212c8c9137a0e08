"""The critic, who checks an answer, and the judge, who settles answers that differ.

Each is a new agent with the tools. It is told what was claimed and how, but none of the outputs, so it
must look at the sources for itself.
"""

import itertools
import re
import threading
from collections.abc import Sequence
from dataclasses import replace

from smolagents import Tool

from agent.code_agent import GaiaCodeAgent
from agent.models.faults import ModelError
from agent.models.messages import Purpose
from agent.runtime.assignment import Assignment
from agent.runtime.attempt import Attempt
from agent.runtime.folder import open_folder
from agent.runtime.limits import LimitReached
from agent.runtime.observation import page_chars
from agent.runtime.prompts import render
from agent.runtime.router_model import RouterModel
from agent.runtime.run_agent import run_agent
from agent.stages.answer_form import is_usable
from agent.task import Question, Reply, Result, Step, StopReason

CRITIC_STEPS = 4
JUDGE_STEPS = 8
_MOST_WORK_CHARS = 6000
_MOST_REASON_CHARS = 1000
_VERDICT = re.compile(r"SUPPORTED\b|(?im:^\W*(?:verdict\W*)?(?:un|not )?supported\b)")
_VERDICT_WORD = re.compile(r"\b(?P<no>un|not\W+)?supported\b\W*", re.IGNORECASE)


class Reviewer(GaiaCodeAgent):
    """The loop of the judge, which the critic's builds on. It always gets a strong model."""

    def purpose(self) -> Purpose:
        return "check"

    def should_think(self) -> bool:
        return self.settings.think_mode != "off"

    def give_best_answer(self, reason: StopReason) -> Result:
        """Ask for a last word, unless the budget is spent. The question has an answer without it."""
        if reason == "budget":
            return self.result(reason)
        return super().give_best_answer(reason)


class Critic(Reviewer):
    """A reviewer whose verdict also counts if it comes as plain words."""

    def ask_model(self) -> Reply:
        reply = super().ask_model()
        if not reply.code and _VERDICT.search(reply.text):
            return replace(reply, text="", code=f"final_answer({reply.text!r})")
        return reply


class Reviewers:
    """The critic and the judge of one attempt at a question."""

    def __init__(self, question: Question, attempt: Attempt, tools: list[Tool], model: RouterModel) -> None:
        self._question = question
        self._attempt = attempt
        self._tools = tools
        self._model = model.for_attempt(attempt)
        self._critic_numbers = itertools.count(1)

    def ask_critic(self, answer: str, steps: Sequence[Step]) -> str | None:
        """Return the critic's objection to an answer. With none, or with no critic to ask, return None."""
        if not self._attempt.recorded_choice("critic", self._has_critic):
            return None
        work = "\n".join(step.reply.as_text() for step in steps)
        most_chars = min(page_chars(self._model.router.main()), _MOST_WORK_CHARS)
        request = render("critic", answer=answer, work=work[-most_chars:])
        name = f"critic-{next(self._critic_numbers)}"
        try:
            verdict = self._review(Critic, "critic", name, request, CRITIC_STEPS)
        except (ModelError, LimitReached):
            return None
        reason = _reason_to_object(verdict.raw_answer)
        if reason is None:
            return None
        return render("critic_doubts", reason=reason[:_MOST_REASON_CHARS])

    def ask_judge(self, candidates: Sequence[Result]) -> Result | None:
        """Have the judge investigate where the candidates differ. Return its answer, if it reached one."""
        # In order of text, so that the order does not say which had most votes.
        in_order = sorted(candidates, key=lambda result: result.answer)
        request = render("judge", candidates=in_order)
        ruling = self._review(Reviewer, "judge", "judge", request, JUDGE_STEPS)
        if not is_usable(ruling.answer, self._question.text):
            return None
        return replace(ruling, files=(), workspace=None)

    def _has_critic(self) -> bool:
        """Whether answers are checked: as a stage, or because a strong model's free request is there."""
        settings = self._attempt.settings
        if "critic" in settings.stages_off:
            return False
        return "critic" in settings.stages or self._model.has_strong("check")

    def _review(self, agent_class: type[Reviewer], role: str, name: str, request: str, steps: int) -> Result:
        """Run a new agent on the question and the request, with a folder and a clock of its own."""
        attempt = replace(
            self._attempt.of_helper(name),
            settings=self._attempt.settings.but(agent_max_steps=steps, step_ceiling=steps),
            limits=self._attempt.limits.branch(threading.Event()),
        )
        with (
            self._attempt.limits.clock_stopped(),
            open_folder(self._question, attempt, self._model.router) as folder,
        ):
            assignment = Assignment(self._question, attempt, folder, self._model, self._tools, role, request)
            _, result = run_agent(agent_class, assignment)
        return result


def _reason_to_object(verdict: str) -> str | None:
    """Return what follows the critic's "unsupported", or None if it supports the answer.

    Words in capitals are the verdict, if there are any, as in "SUPPORTED: no claim is unsupported".
    Otherwise the first such word is.
    """
    words = list(_VERDICT_WORD.finditer(verdict))
    deciding = [word for word in words if "SUPPORTED" in word[0]] or words[:1]
    for word in deciding:
        if word["no"]:
            return verdict[word.end() :]
    return None
