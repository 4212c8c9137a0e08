"""The history is a list of Steps. This file says what they show, and how they become a request that fits."""

import re
from collections.abc import Sequence

from agent.models.messages import Message
from agent.runtime.observation import Observation, Turn
from agent.runtime.prompts import render
from agent.runtime.shortening import Draft
from agent.stages.answer_form import bare_answer
from agent.task import Step

_MOST_CHARS_SEARCHED = 200_000
_MOST_PROSE_CHARS = 2000
_WORD = re.compile(r"\w+")


# What the steps show.


def last_answer(steps: Sequence[Step]) -> Step | None:
    """Return the newest step that called final_answer, whether or not its answer was accepted."""
    for step in reversed(steps):
        if step.answer is not None:
            return step
    return None


def last_thought(steps: Sequence[Step]) -> str:
    """Return the newest thought that is not empty."""
    for step in reversed(steps):
        if step.thought:
            return step.thought
    return ""


def is_repeating(steps: Sequence[Step]) -> bool:
    """Whether the last code that ran had run before, with the same result, and gave no final answer."""
    with_code = [step for step in steps if step.code]
    if not with_code:
        return False
    *earlier, last = with_code
    return not last.is_final and any(step.digest == last.digest for step in earlier)


def steps_without_news(steps: Sequence[Step]) -> int:
    """Count the last steps in a row that printed no word or number that is new."""
    for count, position in enumerate(reversed(range(len(steps)))):
        if _prints_news(steps[position], steps[:position]):
            return count
    return len(steps)


def _prints_news(step: Step, earlier: Sequence[Step]) -> bool:
    """Whether a step printed a word that is in no code, and in no earlier output."""
    news = _words(step.output) - _words(step.code)
    for other in reversed(earlier):
        if not news:
            break
        news -= _words(other.code) | _words(other.output)
    return bool(news)


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text[:_MOST_CHARS_SEARCHED].lower()))


# What the model is told of them.


def remarks(steps: Sequence[Step]) -> str:
    """Return what stands under the newest step's output: its error, and our advice. It is never cut."""
    step = steps[-1]
    lines = []
    if step.error:
        lines.append(step.error)
    lines += step.hints
    if step.is_held_back:
        lines.append(render("held_back"))
    if is_repeating(steps):
        lines.append(render("repeated"))
    return "\n".join(lines)


def as_turns(step: Step, observation: Observation) -> list[Turn]:
    """Return a step that ran code as two turns: the model's reply, and what the code printed."""
    return [Message("assistant", step.reply.as_text(), reply=step.reply), observation]


def as_turns_without_code(step: Step, reminder: str) -> list[Turn]:
    """Return a reply that had no code as two turns: its end, and our reminder to write code."""
    words = Message("assistant", prose(step))
    if words.text == step.thought:  # nothing was cut, so it can go back as it came
        words = Message("assistant", step.thought, reply=step.reply)
    return [words, Message("user", reminder)]


def prose(step: Step) -> str:
    """Return the end of a reply that had no code. That is where an answer would be."""
    return step.thought[-_MOST_PROSE_CHARS:]


def reminder(step: Step, question: str, is_exact: bool = True) -> str:
    """Return what the model is told after a reply with no code. It offers to submit a bare, exact answer."""
    answer = bare_answer(prose(step), question)
    if answer and is_exact:
        return render("no_code", answer=repr(answer))
    return render("no_code", answer="")


def fit(
    turns: Sequence[Turn], token_budget: int, compress: bool = True, whole_outputs: int | None = None
) -> list[Message]:
    """Return the conversation as messages of at most `token_budget` tokens.

    The system prompt and the task are never cut. Each line below loses more than the one before it, and does
    only as much as is needed. Every cut tells the model how to read the rest.
    """
    draft = Draft(turns, token_budget)
    draft.cut_newest_output()  # to the passages that bear on the question
    if compress:
        draft.replace_old_outputs_with_notes(whole_outputs)
    draft.replace_old_outputs_with_file_names()
    draft.drop_oldest_steps()
    return draft.messages
