"""The critic, who checks an answer, and the judge, who settles answers that differ.

Each is a new agent with the tools. The critic is told what was claimed and how, but none of the outputs, so
it must look at the sources for itself. The judge can also search each attempt's steps and outputs.
"""

import contextlib
import itertools
import re
import threading
from collections.abc import Iterator, Sequence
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
_MOST_LOG_CHARS = 2_000_000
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
        if not self._attempt.recorded_choice("critic", self.has_critic):
            return None
        work = "\n".join(step.reply.as_text() for step in steps)
        most_chars = min(page_chars(self._model.router.main()), _MOST_WORK_CHARS)
        request = render("critic", answer=answer, work=work[-most_chars:], report=self._question.wants_report)
        name = f"critic-{next(self._critic_numbers)}"
        try:
            with self._assignment("critic", name, CRITIC_STEPS) as assignment:
                _, verdict = run_agent(Critic, replace(assignment, request=request))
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
        if self._question.earlier:  # every question has had its share, so what is left can go to a judge
            self._model.router.ration.top_up(self._attempt.limits)
        with self._assignment("judge", "judge", JUDGE_STEPS) as assignment:
            request = render("judge", candidates=in_order, logs=_save_logs(in_order, assignment))
            _, ruling = run_agent(Reviewer, replace(assignment, request=request))
        is_for_a_person = self._question.wants_report and ruling.answer
        if not (is_for_a_person or is_usable(ruling.answer, self._question.text)):
            return None
        return replace(ruling, files=(), workspace=None)

    def has_critic(self) -> bool:
        """Whether answers are checked: as a stage, or because a strong model's free request is there."""
        settings = self._attempt.settings
        if "critic" in settings.stages_off:
            return False
        if "critic" in settings.stages:
            return True
        # An earlier answer is a check on this one, and the strong requests are kept for the judge.
        return not self._question.earlier and self._model.has_strong("check")

    @contextlib.contextmanager
    def _assignment(self, role: str, name: str, steps: int) -> Iterator[Assignment]:
        """Yield what a new agent needs but for its request, with a folder and a clock of its own."""
        attempt = replace(
            self._attempt.of_helper(name),
            settings=self._attempt.settings.but(agent_max_steps=steps, step_ceiling=steps),
            limits=self._attempt.limits.branch(threading.Event()),
        )
        with (
            self._attempt.limits.clock_stopped(),
            open_folder(self._question, attempt, self._model.router) as folder,
        ):
            yield Assignment(self._question, attempt, folder, self._model, self._tools, role)


def _save_logs(candidates: Sequence[Result], assignment: Assignment) -> dict[str, str]:
    """Write each candidate's steps and outputs into the judge's folder. Return the names, by answer."""
    attempt = assignment.attempt
    if not attempt.recorded_choice("attempt_logs", lambda: True):
        return {}
    names = {}
    for number, candidate in enumerate(candidates, 1):
        if not candidate.work:
            continue
        log = attempt.settings.redact(render("attempt_log", steps=candidate.work))
        with contextlib.suppress(OSError):  # with a full disk, the judge still has the sources
            content = _within_limit(log).encode(errors="replace")
            names[candidate.answer] = assignment.folder.context.save(f"attempt-{number}.txt", [content]).name
    return names


def _within_limit(log: str) -> str:
    """Return the log, or if it is too long, its start and its end, where the answer was reached."""
    if len(log) <= _MOST_LOG_CHARS:
        return log
    half = _MOST_LOG_CHARS // 2
    return f"{log[:half]}\n[…]\n{log[-half:]}"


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
