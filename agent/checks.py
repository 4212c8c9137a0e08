"""An answer goes in, and objections and doubts come out.

An objection sends the model back to work. A doubt only marks the finished answer, for the user to see.

There are two ways to add a check:

- `GaiaAgent(final_answer_checks=[my_check])` is strict. The model tries again for as long as the check
  refuses, and steps are left. Such a check returns True to accept.
- A function in CHECKS below gives advice, and returns its objection. These see only the first answer. The
  model then has the last word, so its second answer is not checked, unless the stage `correct` is on.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from agent import history
from agent.runtime.own_checks import first_refusal
from agent.runtime.prompts import render
from agent.stages.answer_form import form_faults, form_problems, is_usable
from agent.task import Result
from settings import UserError

if TYPE_CHECKING:
    from agent.code_agent import GaiaCodeAgent

MOST_CORRECTIONS = 3
"""How often an answer can be sent back with the stage `correct`. Without that stage, it is once."""

_PLAIN_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_URL = re.compile(r"https?://[^\s<>\"'\]`*]+")
_NUMBER_DECORATION = re.compile(r"(?<=\d),(?=\d{3}\b)|(?<=\d)\.0+\b")  # the comma and the .0 in 1,200.0
_NUMBER_OR_WORD = re.compile(r"\d+(?:\.\d+)?|[^\W\d]+")
_LIMIT_NAMES = {"max_steps": "step", "timeout": "time", "budget": "budget"}


Objections = str | list[str] | None
"""What a check in CHECKS returns: a sentence for the model, several of them, or None if all is well."""


def check_form(result: Result, agent: GaiaCodeAgent) -> Objections:
    """Object if the answer is empty or an apology, or may not have the form that the question asks for."""
    if "verify" not in agent.settings.stages:
        return None
    return form_problems(result.answer, agent.question)


def check_number_again(result: Result, agent: GaiaCodeAgent) -> Objections:
    """Have a number worked out a second way."""
    if "crosscheck" not in agent.settings.stages or not _can_be_reworked(result, agent):
        return None
    if agent.checker.has_objected or not _PLAIN_NUMBER.fullmatch(result.answer):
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
        agent.checker.dispute(result.answer)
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
        """Whether CHECKS have sent any answer back."""
        self.is_insisted_on = False
        """Whether the model gave the best answer again, after it was sent back."""
        self.disputed: set[str] = set()
        """The answers that the critic objected to."""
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

    def review(self, new: Result) -> list[str]:
        """Take in a new answer, and return the objections to the best one. An empty list accepts it."""
        is_first = not self.reviewed
        self.is_insisted_on = not is_first and new.answer == self.best.answer
        if is_first or self._is_better(new):
            self.best = new
        self.reviewed.append(new)

        self.objections = []
        if self._is_worth_checking():
            for check in CHECKS:
                self.objections += _as_list(check(self.best, self._agent), check.__name__)
            self._agent.attempt.trace.note("review", answer=self.best.answer, objections=self.objections)
        if self.objections:
            self.has_objected = True
        return self.objections

    def dispute(self, answer: str) -> None:
        """Record that the critic objected to an answer, which stays doubtful if the model keeps it."""
        self.disputed.add(answer)

    def _is_worth_checking(self) -> bool:
        if self._agent.assignment.role != "solver":  # nobody checks a critic's verdict or a helper's report
            return False
        if len(self.reviewed) == 1:
            return True
        may_correct = "correct" in self._agent.settings.stages and len(self.reviewed) <= MOST_CORRECTIONS
        return may_correct and not self.is_insisted_on

    def _is_better(self, new: Result) -> bool:
        """Whether a later answer replaces the best so far. An apology never replaces a real answer."""
        question = self._agent.question
        if new.raw_answer in self.refused and is_usable(self.best.answer, question):
            return False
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
    returned them, and the model kept to them when it was sent back.
    """
    if is_usable(result.answer, agent.question):
        return True
    if not (result.answer and agent.checker.is_insisted_on):
        return False
    return any(result.answer in str(call.result) for call in agent.tool_calls if not call.failed)


def find_doubts(result: Result, agent: GaiaCodeAgent) -> tuple[str, ...]:
    """Return short reasons to distrust an answer. It makes no model call."""
    doubts = []
    for name in agent.assignment.question.missing:
        doubts.append(f"the attachment {name} is missing")
    if result.stop_reason in _LIMIT_NAMES:
        doubts.append(f"the {_LIMIT_NAMES[result.stop_reason]} limit was reached")
    last_calls = {call.name: call for call in agent.tool_calls}
    for name, call in last_calls.items():
        if call.failed:
            doubts.append(f"the last call to {name} failed")
    if result.raw_answer in agent.checker.refused:
        doubts.append("one of your checks refused it")
    if result.answer in agent.checker.disputed:
        doubts.append("the critic disputes it")
    if form_problems(result.answer, agent.question):
        doubts.append("the answer may be in the wrong form")
    if not _has_evidence(result, agent):
        doubts.append("the answer appears in nothing that was read or computed")
    return tuple(doubts)


def _has_evidence(result: Result, agent: GaiaCodeAgent) -> bool:
    """Whether the code computed the answer, or all its words stand in the task or in an output."""
    last = history.last_answer(agent.steps)
    if last and last.answer_is_computed:
        return True
    seen = _words(agent.task)
    for step in agent.steps:
        seen |= _words(step.shown_output)
    return _words(result.answer) <= seen


def _words(text: str) -> set[str]:
    """Return the words and numbers in a text, spelled so that 1,200.0 equals 1200."""
    plain = _NUMBER_DECORATION.sub("", text.casefold())
    return set(_NUMBER_OR_WORD.findall(plain))
