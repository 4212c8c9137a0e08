"""Catches an "answer" that is only a weak model's reply to our own message, such as "No code was given"."""

from collections.abc import Sequence

from agent import history
from agent.runtime.prompts import TEMPLATES
from agent.stages.answer_form import bare_answer, is_complaint
from agent.task import Step


def unless_complaint(answering: Step, steps: Sequence[Step], question: str) -> str:
    """Return the step's answer. If that only echoes what we said, return the bare reply before it, or ""."""
    without_code = [step for step in steps if not step.reply.code and step.answer is None]
    first_prose = ""
    if without_code:
        first_prose = history.prose(without_code[0])

    # Only our fixed wording counts, since a reviewer's objection can hold the right answer.
    told = [history.reminder(step, question) for step in without_code]
    work = [question, first_prose, *(step.shown_output for step in steps)]
    for step in steps:
        if step is answering:
            break
        if step.is_final and not is_complaint(str(step.answer), " ".join(told), " ".join(work)):
            work.append(str(step.answer))
        if step.is_final and step.code:  # it was sent back
            told += [TEMPLATES["retry"], *TEMPLATES["form"].values(), *TEMPLATES["evidence"].values()]

    if not is_complaint(answering.answer, " ".join(told), " ".join(work)):
        return str(answering.answer)
    if first_prose:
        return bare_answer(first_prose, question)
    return ""
