"""Checks a final answer: whether to send the agent back to work, and what stays doubtful in the end."""

import contextlib
import re
from collections.abc import Iterator
from typing import Any

from agent.code_agent import AnswerRefused, GaiaCodeAgent
from agent.models.faults import ModelError
from agent.runtime.attempt import Attempt
from agent.runtime.limits import LimitReached, Paused
from agent.runtime.prompts import render
from agent.stages.answer_form import form_faults, form_problems, is_usable
from agent.stages.reviewers import Reviewers
from agent.task import Question, Result

_LIMITS = {"max_steps": "step", "timeout": "time", "budget": "budget"}


class AnswerCheck:
    """Reviews one agent's answers, and keeps the best. It asks for one retry, or three with `correct`."""

    def __init__(self, question: Question, attempt: Attempt, reviewers: Reviewers) -> None:
        self.best = Result("no_answer")
        self.problems: list[str] = []
        """What the next answer must put right."""
        self.done = False
        self._question, self._attempt, self._stages = question.text, attempt, attempt.settings.stages
        self._reviewers, self._answers_seen, self._is_quotation = reviewers, 0, False
        self.disputed: set[str] = set()
        """The answers that the critic objected to."""

    def check_final_answer(self, answer: Any, memory: Any, agent: GaiaCodeAgent) -> bool:
        """For `final_answer_checks`: accept the answer, or raise an error that the model is shown."""
        self.review(agent.result("final"), agent)
        if not self.done:
            agent.planning_interval = None  # a correction needs no new plan
            retry = render("retry", answer=self.best.answer[:500], problems=self.problems)
            raise AnswerRefused(retry, agent.logger)
        return True

    def review(self, new: Result, agent: GaiaCodeAgent) -> None:
        """Take a new answer, and update `best`, `problems` and `done`."""
        first, repeated = not self._answers_seen, new.answer == self.best.answer
        self.best = new if first or self._is_better(new) else self.best
        read = (str(call.result) for call in agent.python_executor.toolbox.calls if not call.failed)
        self._is_quotation = repeated and bool(new.answer) and any(new.answer in text for text in read)
        self._answers_seen += 1
        self.problems = []
        if first or (not repeated and "correct" in self._stages and self._answers_seen <= 3):
            self.problems = self._find_problems(agent, first)
            self._attempt.trace.note("review", answer=self.best.answer, objections=self.problems)
        self.done = not self.problems
        if self.problems:
            agent.model.think = self._attempt.settings.think_mode != "off"

    @property
    def has_answer(self) -> bool:
        """Whether `best` is an answer. An excuse is one if a source says it, and the model insists."""
        return self._is_quotation or is_usable(self.best.answer, self._question)

    @contextlib.contextmanager
    def keeping_best_answer(self) -> Iterator[None]:
        """Let the best answer stand if the model fails during a retry."""
        try:
            yield
        except ModelError:
            if not self._answers_seen:
                raise
        except Paused:
            if form_problems(self.best.answer, self._question):
                raise  # resuming the run will correct it

    def _is_better(self, new: Result) -> bool:
        """A finished retry wins unless it has a sure fault. A guess at a limit must have fewer problems."""
        now, before = (form_faults(result.answer, self._question) for result in (new, self.best))
        if now != before or (new.stop_reason == "final" and not now):
            return now <= before
        problems = [len(form_problems(result.answer, self._question)) for result in (new, self.best)]
        return problems[0] < problems[1]

    def _find_problems(self, agent: GaiaCodeAgent, first: bool) -> list[str]:
        answer, stages = self.best.answer, self._stages
        found = form_problems(answer, self._question) if "verify" in stages else []
        if not (agent.steps_left and is_usable(answer, self._question)):
            return found
        if "crosscheck" in stages and first and re.fullmatch(r"-?\d+(\.\d+)?", answer):
            found.append(render("crosscheck"))
        if "citations" in stages and (unread := _unread_citations(self.best)):
            found.append(render("unread_citations", urls=unread))
        with contextlib.suppress(ModelError, LimitReached):  # with no critic to ask, the answer stands
            if self._reviewers.has_critic() and (objection := self._reviewers.objection(answer, agent)):
                self.disputed.add(answer)
                found.append(objection)
        return found


def _unread_citations(result: Result) -> list[str]:
    """Return the URLs in the last thought that were never passed to a tool."""
    cited = [url.rstrip(".,;:)") for url in re.findall(r"https?://[^\s<>\"'\]`*]+", result.note)]
    used = " ".join(result.evidence)
    return [url for url in cited if url.split("://")[1].split("#")[0].rstrip("/") not in used]


def find_doubts(
    result: Result, question: Question, agent: GaiaCodeAgent, check: AnswerCheck
) -> tuple[str, ...]:
    """Return short reasons to distrust an answer. It makes no model call."""
    executor = agent.python_executor
    doubts = [f"the attachment {name} is missing" for name in question.missing]
    if limit := _LIMITS.get(result.stop_reason):
        doubts.append(f"the {limit} limit was reached")
    last_calls = {call.name: call for call in executor.toolbox.calls}
    doubts += [f"the last call to {name} failed" for name, call in last_calls.items() if call.failed]
    if result.answer in check.disputed:
        doubts.append("the critic disputes it")
    if form_problems(result.answer, question.text):
        doubts.append("the answer may be in the wrong form")
    if not executor.answer_was_computed:
        seen = " ".join([question.text, *(each.output for _, each in agent.observations.values())])
        words = set(_words(seen))
        if not words.issuperset(_words(result.answer)):
            doubts.append("the answer appears in nothing that was read or computed")
    return tuple(doubts)


def _words(text: str) -> list[str]:
    """Return the words and numbers in a text, spelled so that 1,200.0 equals 1200."""
    plain = re.sub(r"(?<=\d),(?=\d{3}\b)|(?<=\d)\.0+\b", "", text.casefold())
    return re.findall(r"\d+(?:\.\d+)?|[^\W\d]+", plain)
