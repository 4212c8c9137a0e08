"""Decides which answers the checks in checks.py see, and which of an agent's answers is the best."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from agent import checks, history
from agent.checks import Objections
from agent.runtime.own_checks import first_refusal
from agent.stages.answer_form import form_faults, form_problems, form_suspicions, is_usable
from agent.task import Result
from scoring import unwrap_answer
from settings import UserError

if TYPE_CHECKING:
    from agent.code_agent import GaiaCodeAgent

MOST_CORRECTIONS = 3
"""How often an answer can be sent back with the stage `correct`. Without that stage, it is once."""


class AnswerChecker:
    """Runs the checks on one agent's answers, and keeps the best answer."""

    def __init__(self, agent: GaiaCodeAgent) -> None:
        self._agent = agent
        self.best = Result("no_answer")
        self.reviewed: list[Result] = []
        self.objections: list[str] = []
        """What the next answer must put right."""
        self.has_objected = False
        """Whether any answer has been sent back."""
        self.rounds = 0
        """How many answers CHECKS have seen."""
        self.guess: Result | None = None
        """The answer that was sent back for lack of evidence."""
        self.is_insisted_on = False
        """Whether the model gave the best answer again, after it was sent back."""
        self.disputed: dict[str, str] = {}
        """The critic's objection to each answer that it objected to."""
        self.queried: set[str] = set()
        """The answers whose form the cheap model objected to."""
        self.refused: set[str] = set()
        """The answers, as the model gave them, that one of the user's `final_answer_checks` refused."""

    def run_own_checks(self, value: Any) -> str | None:
        """Run the user's `final_answer_checks`. Return what to tell the model if one refuses the value."""
        refusal = first_refusal(self._agent, value)
        if refusal:
            self.refused.add(str(value))
            self.objections = [refusal]
        else:
            self.refused.discard(str(value))
        return refusal

    def run_evidence_check(self, new: Result) -> str | None:
        """Return what to tell the model if it has only guessed. That is said once, and the guess is kept."""
        agent = self._agent
        if self.guess or agent.assignment.role != "solver":
            return None
        if self.rounds and is_usable(self.best.answer, agent.question):  # it is correcting that answer
            return None
        advice = agent.attempt.recorded_choice("evidence", lambda: checks.ask_for_evidence(new, agent))
        if advice:
            self._take_in(new)
            self.guess = new
            self.has_objected = True
        return advice

    def review(self, new: Result) -> list[str]:
        """Take in a new answer, and return the objections to the best one. An empty list accepts it."""
        self._take_in(self._as_the_model_wants(new))
        self.objections = []
        if self._is_worth_checking():
            self.rounds += 1
            found = []
            for check in checks.CHECKS:
                found += _as_list(check(self.best, self._agent), check.__name__)
            self.objections = self._agent.attempt.recorded_review(self.best.answer, found)
        if self.objections:
            self.has_objected = True
        return self.objections

    def dispute(self, answer: str, objection: str) -> None:
        """Record that the critic objected to an answer, which stays doubtful if the model keeps it."""
        self.disputed[answer] = objection

    def query_form(self, answer: str) -> None:
        """Record that the cheap model objected to an answer's form."""
        self.queried.add(answer)

    def _take_in(self, new: Result) -> None:
        is_first = not self.reviewed
        self.is_insisted_on = not is_first and new.answer == self.best.answer
        if is_first or self._is_better(new):
            self.best = new
        self.reviewed.append(new)

    def _as_the_model_wants(self, new: Result) -> Result:
        """Leave a corrected answer as it was written, if clean-up would only undo the correction."""
        step = history.last_answer(self._agent.steps)
        if new.answer in self.queried and step and isinstance(step.answer, str):
            return replace(new, answer=unwrap_answer(new.raw_answer))
        return new

    def _is_worth_checking(self) -> bool:
        if self._agent.assignment.role != "solver":  # nobody checks a critic's verdict or a helper's report
            return False
        if not self.rounds:
            return True
        may_correct = "correct" in self._agent.settings.stages and self.rounds < MOST_CORRECTIONS
        return may_correct and not self.is_insisted_on

    def _is_better(self, new: Result) -> bool:
        """Whether a later answer replaces the best so far. An apology never replaces a real answer."""
        question = self._agent.question
        if new.raw_answer in self.refused and is_usable(self.best.answer, question):
            return False
        if self._agent.assignment.writes_report:  # to a person, "I found nothing" is better than a guess
            return bool(new.answer)
        is_an_answer = is_usable(new.answer, question) and new.answer.lower() != "unknown"
        if self.best is self.guess and is_an_answer:  # its form can still be put right
            return True
        # A fault is sure, as with no answer at all. A problem is only suspected, as with a unit.
        new_faults = form_faults(new.answer, question)
        best_faults = form_faults(self.best.answer, question)
        if new_faults != best_faults:
            return new_faults < best_faults
        if new.stop_reason == "final" and not new_faults:
            return True
        # A guess at a limit wins only with a better form.
        return _form_flaws(new.answer, question) < _form_flaws(self.best.answer, question)


def _form_flaws(answer: str, question: str) -> tuple[int, int]:
    """Count what may be wrong with an answer's form: first its problems, and then mere suspicions."""
    return len(form_problems(answer, question)), len(form_suspicions(answer, question))


def _as_list(objections: Objections, check_name: str) -> list[str]:
    if objections is None:
        return []
    if isinstance(objections, str):
        return [objections] if objections else []
    if not isinstance(objections, list):
        raise UserError(f"{check_name} in CHECKS returned {objections!r}. Return an objection, or None.")
    return objections
