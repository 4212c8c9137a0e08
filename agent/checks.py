"""An answer goes in, and objections and doubts come out.

An objection sends the model back to work. A doubt only marks the finished answer, for the user to see.

There are two ways to add a check:

- `GaiaAgent(final_answer_checks=[my_check])` is strict. The model tries again for as long as the check
  refuses, and steps are left. Such a check returns True to accept.
- A function in CHECKS below gives advice, and returns its objection. These see only the first answer. The
  model then has the last word, so its second answer is not checked, unless the stage `correct` is on.

Before CHECKS, an answer with no evidence goes back once, and is told which step it skipped.
`agent.checker` (stages/checker.py) runs all these, and keeps the best answer so far.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from agent.runtime.prompts import render
from agent.stages import evidence, form_reviewer, report
from agent.stages.answer_form import form_faults, form_problems, form_suspicions, is_usable, means_nothing
from agent.stages.citations import Sources
from agent.stages.links import urls_in
from agent.task import Citation, Result

if TYPE_CHECKING:
    from agent.code_agent import GaiaCodeAgent

_PLAIN_NUMBER = re.compile(r"-?\d+(\.\d+)?")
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
    if agent.assignment.writes_report and result.answer:  # a person reads it, so any form will do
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
    number = result.answer
    if agent.assignment.writes_report:
        number, _, _unit = result.answer.replace(",", "").partition(" ")
    if agent.checker.rounds > 1 or not _PLAIN_NUMBER.fullmatch(number):
        return None
    return render("crosscheck")


def check_citations(result: Result, agent: GaiaCodeAgent) -> Objections:
    """Object if the answer, or with the stage `citations` the last thought, cites a URL that was not read."""
    is_stage_on = "citations" in agent.settings.stages
    if not (is_stage_on or agent.assignment.writes_report) or not _can_be_reworked(result, agent):
        return None
    sources = Sources(agent)
    urls = sources.links_cited_in(result.raw_answer)
    if is_stage_on:
        urls += urls_in(result.note)
    unread = [url for url in dict.fromkeys(urls) if sources.check(Citation(1, url)).problem]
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
    given = [agent.task, *agent.messages, agent.instructions or "", *agent.checker.disputed.values()]
    work = evidence.Work(
        question=agent.question,
        given="\n".join(given),
        steps=agent.steps,
        tool_calls=agent.tool_calls,
        attachments=agent.attachment_names,
        pictures_shown=agent.pictures_shown,
    )
    if agent.assignment.writes_report:
        return report.find_gap(result.answer, work, has_read=bool(agent.attempt.readings))
    return evidence.find_gap(result.answer, work)


# When the loop has ended.


def has_answer(result: Result, agent: GaiaCodeAgent) -> bool:
    """Whether there is an answer to submit. Text such as "not found" usually means that there is none.

    But those words can be the answer, as when the question asks what a page says. So they count if a tool
    returned them, and the model kept to them when it was sent back. "None" counts if it kept to that.
    """
    if agent.assignment.writes_report:
        return bool(result.answer)
    if is_usable(result.answer, agent.question):
        return True
    if not (result.answer and agent.checker.is_insisted_on):
        return False
    if means_nothing(result.answer):
        return True
    return any(result.answer in str(call.result) for call in agent.tool_calls if not call.failed)


def find_doubts(result: Result, agent: GaiaCodeAgent) -> tuple[str, ...]:
    """Return short reasons to distrust an answer. It makes no model call."""
    doubts = list(result.doubts)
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
    if agent.assignment.gives_exact_answer and _has_doubtful_form(result, agent):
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
