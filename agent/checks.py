"""An answer goes in, and objections and doubts come out.

An objection sends the model back to work. A doubt only marks the finished answer, for the user to see.

There are two ways to add a check:

- `GaiaAgent(final_answer_checks=[my_check])` is strict. The model tries again for as long as the check
  refuses, and steps are left. Such a check returns True to accept.
- A function in CHECKS below gives advice, and returns its objection. These see only the first answer. The
  model then has the last word, so its second answer is not checked, unless the stage `correct` is on.

Before CHECKS, an answer with no evidence goes back once, and is told which step it skipped.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from agent import history
from agent.runtime.own_checks import first_refusal
from agent.runtime.prompts import render
from agent.stages import evidence, form_reviewer
from agent.stages.answer_form import form_faults, form_problems, form_suspicions, is_usable, means_nothing
from agent.task import Result
from scoring import unwrap_answer
from settings import UserError

if TYPE_CHECKING:
    from agent.code_agent import GaiaCodeAgent

MOST_CORRECTIONS = 3
"""How often an answer can be sent back with the stage `correct`. Without that stage, it is once."""

_PLAIN_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_URL = re.compile(r"https?://[^\s<>\"'\]`*]+")
_LIMIT_NAMES = {"max_steps": "step", "timeout": "time", "budget": "budget"}
_GAPS_IN_WORDS = {
    "file": "the attachment was never opened",
    "search": "nothing was looked up or worked out",
    "source": "the answer does not follow from anything that was read",
}


Objections = str | list[str] | None
"""What a check in CHECKS returns: a sentence for the model, several of them, or None if all is well."""


def check_form(result: Result, agent: GaiaCodeAgent) -> Objections:
    """Object if the answer is empty or an apology, or may not have the form that the question asks for."""
    if "verify" not in agent.settings.stages:
        return None
    problems = form_problems(result.answer, agent.question)
    if problems:
        return problems
    if agent.attempt.recorded_choice("form_review", lambda: _is_worth_a_request(result, agent)):
        objections = form_reviewer.review_form(result.answer, agent.question, agent.model)
        if objections:
            agent.checker.query_form(result.answer)
        if objections is not None:
            return objections
    return form_suspicions(result.answer, agent.question)


def check_number_again(result: Result, agent: GaiaCodeAgent) -> Objections:
    """Have a number worked out a second way."""
    if "crosscheck" not in agent.settings.stages or not _can_be_reworked(result, agent):
        return None
    if agent.checker.rounds > 1 or not _PLAIN_NUMBER.fullmatch(result.answer):
        return None
    return render("crosscheck")


def check_citations(result: Result, agent: GaiaCodeAgent) -> Objections:
    """Object if the model's last thought cites a URL that was never passed to a tool."""
    if "citations" not in agent.settings.stages or not _can_be_reworked(result, agent):
        return None
    calls = " ".join(result.evidence)
    cited = [url.rstrip(".,;:)") for url in _URL.findall(result.note)]
    unread = [url for url in cited if _page_address(url) not in calls]
    if not unread:
        return None
    return render("unread_citations", urls=unread)


def ask_critic(result: Result, agent: GaiaCodeAgent) -> Objections:
    """Have a second agent check the answer against the sources, if there is a model to spare for it."""
    if not _can_be_reworked(result, agent):
        return None
    objection = agent.assignment.ask_critic(result.answer, agent.steps)
    if objection:
        agent.checker.dispute(result.answer, objection)
    return objection


CHECKS: list[Callable[[Result, GaiaCodeAgent], Objections]] = [
    check_form,
    check_number_again,
    check_citations,
    ask_critic,
]


def _can_be_reworked(result: Result, agent: GaiaCodeAgent) -> bool:
    """Whether it is a real answer, and the agent could still take a step to correct it."""
    return agent.can_take_a_step() and is_usable(result.answer, agent.question)


def _is_worth_a_request(result: Result, agent: GaiaCodeAgent) -> bool:
    """Whether to ask a cheap model about the form. A critic is asked about that anyway."""
    if not _can_be_reworked(result, agent) or form_reviewer.is_plainly_safe(result.answer, agent.question):
        return False
    return not agent.assignment.has_critic() and form_reviewer.has_request_to_spare(agent.model.router)


def ask_for_evidence(result: Result, agent: GaiaCodeAgent) -> str | None:
    """Return the step that the model should take, if its answer has no evidence."""
    if "verify" not in agent.settings.stages or not _can_be_reworked(result, agent):
        return None
    gap = _find_gap(result, agent)
    has_a_source = agent.attachment_names or evidence.can_be_looked_up(agent.question)
    if gap is None or not has_a_source:
        return None
    return render(
        f"evidence.{gap}",
        files=[repr(name) for name in agent.attachment_names],
        can_search="web_search" in agent.tools,
    )


def _find_gap(result: Result, agent: GaiaCodeAgent) -> evidence.Gap | None:
    given = [agent.task, agent.instructions or "", *agent.checker.disputed.values()]
    work = evidence.Work(
        question=agent.question,
        given="\n".join(given),
        steps=agent.steps,
        tool_calls=agent.tool_calls,
        attachments=agent.attachment_names,
        pictures_shown=agent.pictures_shown,
    )
    return evidence.find_gap(result.answer, work)


def _page_address(url: str) -> str:
    """Return `example.org/page` for `https://example.org/page/#part`."""
    _, _, address = url.partition("://")
    address, _, _ = address.partition("#")
    return address.rstrip("/")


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
        advice = agent.attempt.recorded_choice("evidence", lambda: ask_for_evidence(new, agent))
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
            for check in CHECKS:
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
        return len(form_problems(new.answer, question)) < len(form_problems(self.best.answer, question))


def _as_list(objections: Objections, check_name: str) -> list[str]:
    if objections is None:
        return []
    if isinstance(objections, str):
        return [objections] if objections else []
    if not isinstance(objections, list):
        raise UserError(f"{check_name} in CHECKS returned {objections!r}. Return an objection, or None.")
    return objections


# When the loop has ended.


def has_answer(result: Result, agent: GaiaCodeAgent) -> bool:
    """Whether there is an answer to submit. Text such as "not found" usually means that there is none.

    But those words can be the answer, as when the question asks what a page says. So they count if a tool
    returned them, and the model kept to them when it was sent back. "None" counts if it kept to that.
    """
    if is_usable(result.answer, agent.question):
        return True
    if not (result.answer and agent.checker.is_insisted_on):
        return False
    if means_nothing(result.answer):
        return True
    return any(result.answer in str(call.result) for call in agent.tool_calls if not call.failed)


def find_doubts(result: Result, agent: GaiaCodeAgent) -> tuple[str, ...]:
    """Return short reasons to distrust an answer. It makes no model call."""
    doubts = []
    for name in agent.assignment.question.missing:
        doubts.append(f"the attachment {name} is missing")
    if result.stop_reason in _LIMIT_NAMES:
        doubts.append(f"the {_LIMIT_NAMES[result.stop_reason]} limit was reached")
    if agent.tool_calls and agent.tool_calls[-1].failed:  # after an earlier failure, another way worked
        doubts.append(f"the last call to {agent.tool_calls[-1].name} failed")
    if result.raw_answer in agent.checker.refused:
        doubts.append("one of your checks refused it")
    if result.answer in agent.checker.disputed:
        doubts.append("the critic disputes it")
    if _has_doubtful_form(result, agent):
        doubts.append("the answer may be in the wrong form")
    gap = _find_gap(result, agent)
    if gap:
        doubts.append(_GAPS_IN_WORDS[gap])
    return tuple(doubts)


def _has_doubtful_form(result: Result, agent: GaiaCodeAgent) -> bool:
    """A form that the model was asked about, and kept, is doubtful only if it is wrong for any question."""
    if agent.checker.is_insisted_on and agent.checker.rounds < len(agent.checker.reviewed):
        return not means_nothing(result.answer) and form_faults(result.answer, agent.question) > 0
    return bool(form_problems(result.answer, agent.question))
