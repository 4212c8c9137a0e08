"""Tells an answer that was worked out from one that was made up, with no model call.

An answer has evidence if it stands in what the agent read, heard or saw, or follows from that: as a sum, a
rounding, a count, another spelling, or one of the question's own options. Code passes evidence on, but makes
none: `print("Oslo")` proves nothing, and neither does a sum of numbers that came from nowhere.
"""

import builtins
import re
import sys
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Literal

from agent import history
from agent.sandbox import REQUEST
from agent.stages.code_parts import CodeParts
from agent.stages.facts import NO_SPACES_BETWEEN_WORDS, NUMBER_WORDS, Facts, numbers_in, words_in
from agent.task import Step, ToolCall
from tools import builtin

Gap = Literal["file", "search", "source"]
"""The step that was skipped: opening the attachment, looking anything up, or finding the answer there."""

_NOT_SOURCES = ("calculate", "skill", "final_answer")
_MOST_COUNTED_BY_EYE = 30
_MOST_VALUES_CHECKED = 20
_FEWEST_SEARCH_WORDS = 8
_FEWEST_REASONING_WORDS = 8
_EVERYDAY_NUMBERS = {*range(13), 0.5, 24, 60, 100, 180, 360, 365, 1000, 3600, 1e6, 1e9}
_KNOWN_NAMES = {*dir(builtins), *sys.stdlib_module_names, *_NOT_SOURCES, "Counter", "date", "timedelta"}

_OPENS_FILES = re.compile(
    r"\b(?:open|read_\w+|load|loadtxt|load_\w+|glob|rglob|iterdir|listdir|walk|subprocess)\b"
)
_YEAR = re.compile(r"\b(?:1[5-9]|20)\d\d\b")
_ADDRESS = re.compile(r"https?://|www\.")
_WORD_WITHIN_SENTENCE = re.compile(r"(?<=[\w,'’] )[\"“'‘]?([^\W\d_]{2,})")
_STATEMENT_FIRST = re.compile(r"^[^?]*(?:[.:;!]\s+\S|\n|。.)")
_HEDGE = re.compile(r"(?i)\b(?:likely|probably|guess|believe|recall|remember|memory|knowledge|assume)")
_FRACTION = re.compile(r"(\d{1,9})/([1-9]\d{0,9})")
_SENTENCE_END = re.compile(r"[.!]\s+\S")
_DATE_WITH_SHORT_YEAR = re.compile(r"(\d\d?[-/.]\d\d?[-/.])(\d\d)")  # 05/04/11
_VERDICTS = {
    "yes",
    "no",
    "true",
    "false",
    "none",
    "ja",
    "nein",
    "oui",
    "non",
    "si",
    "sim",
    "nao",
    "да",
    "нет",
}
_CALENDAR_WORD = re.compile(r"(?:mon|tues|wednes|thurs|fri|satur|sun)day|[ap]m|st|nd|rd|th")


@dataclass(frozen=True)
class Work:
    """What one agent was given, and what it has done."""

    question: str
    given: str
    """All that it was told besides outputs: the task, the user's instructions, and a critic's objections."""
    steps: Sequence[Step]
    tool_calls: Sequence[ToolCall]
    """These include any that were made for it before its first step."""
    attachments: Collection[str]
    """The names of the question's files."""
    pictures_shown: Collection[str] = ()
    """The attachments that came with the task, as pictures or as a vision model's description."""


def find_gap(answer: str, work: Work) -> Gap | None:
    """Return the step that an answer has skipped, or None if it has evidence."""
    if work.attachments and not _has_opened_attachment(work):
        return "file"
    if work.pictures_shown or any(step.pictures for step in work.steps):
        return None  # what a model sees in a picture cannot be checked here
    trail = _Trail(work)
    if trail.supports(answer):
        return None
    if trail.has_read:
        return "source"
    return "search"


def can_be_looked_up(question: str) -> bool:
    """Whether a question gives a search anything to go on. "Which is it?" does not."""
    is_long = len(question.split()) >= _FEWEST_SEARCH_WORDS or NO_SPACES_BETWEEN_WORDS.search(question)
    return bool(is_long) or names_something(question)


def names_something(question: str) -> bool:
    """Whether it has a name, a year or an address, and so may be about something outside itself."""
    return bool(_YEAR.search(question) or _ADDRESS.search(question) or _names_in(question))


def _names_in(text: str) -> list[str]:
    """Return the words that have a capital although they start no sentence."""
    return [word for word in _WORD_WITHIN_SENTENCE.findall(text) if word[0].isupper()]


def _has_opened_attachment(work: Work) -> bool:
    if work.pictures_shown:
        return True
    actions = [call.text for call in work.tool_calls] + [step.code for step in work.steps]
    if any(_names_a_file(action, work.attachments) for action in actions):
        return True
    # The code can find a file without naming it, and so can a sub-agent or the user's own tool.
    has_own_tool = any(
        call.name not in (*_NOT_SOURCES, *builtin.__all__, REQUEST) for call in work.tool_calls
    )
    return has_own_tool or any(_OPENS_FILES.search(step.code) for step in work.steps)


def _names_a_file(code: str, names: Collection[str]) -> bool:
    """Whether code names one of the files, or imports it."""
    return any(name in code or f"import {PurePath(name).stem}" in code for name in names)


def _reads(call: ToolCall) -> bool:
    return not call.failed and call.name not in _NOT_SOURCES


class _Trail:
    """Follows the steps in order, and collects the facts that came from a source."""

    def __init__(self, work: Work) -> None:
        self._work = work
        self._facts = Facts()
        self._facts.add(work.given)
        self._facts.add(work.question[::-1])  # a puzzle may be written backwards
        self._is_about_the_world = names_something(work.question)
        self._states_premises = bool(_STATEMENT_FIRST.search(work.question.strip()))
        if _ADDRESS.search(work.question):
            self._states_premises = False
        self._assigned: set[str] = set()
        self._sound_names: set[str] = set()
        """The variables whose values came from a source, or were computed from facts."""
        self._answer_is_computed = False
        self._lines_read = work.given.count("\n") - work.question.count("\n")
        self.has_read = any(map(_reads, work.tool_calls))
        for step in work.steps:
            self._follow(step)

    def supports(self, answer: str) -> bool:
        """Whether the answer was computed from facts, follows from them, or was reasoned out."""
        thought = history.last_thought(self._work.steps)
        if self._answer_is_computed:
            return True
        if self.has_read:
            if self._may_be_a_judgement(answer) or self._was_inferred(answer, thought):
                return True
        elif self._was_reasoned(answer):
            return True
        elif answer.lower() in _VERDICTS and self._is_about_the_world:  # "yes or no" offers no evidence
            return self._states_premises
        items = re.split(r"[;\n]|,(?!\d{3}\b)", answer)
        return all(self._has_item(item.strip(), thought) for item in items)

    def _has_number(self, number: str, thought: str) -> bool:
        if self._facts.has_number(number) or self._facts.gives_number(number, thought):
            return True
        has_only_years = not self.has_read and _YEAR.search(self._work.question)
        return not has_only_years and self._facts.is_one_step_from(number)

    def _has_item(self, item: str, thought: str) -> bool:
        """Whether the numbers and the words of an answer, or of one item of a list, follow from the facts."""
        date = _DATE_WITH_SHORT_YEAR.fullmatch(item)
        if date:
            return any(self._has_item(f"{date[1]}{century}{date[2]}", thought) for century in (19, 20))
        fraction = _FRACTION.fullmatch(item)
        if fraction and self._facts.has_number(f"{int(fraction[1]) / int(fraction[2]):.3f}"):
            return True
        numbers = numbers_in(item)
        if not all(self._has_number(number, thought) for number in numbers):
            return False
        words = words_in(item)
        if numbers:  # a unit, or the "pm" of a time, is a way to write them
            words = [word for word in words if len(word) > 2 and not _CALENDAR_WORD.fullmatch(word)]
        return self._facts.has_phrase(" ".join(words))

    def _may_be_a_judgement(self, answer: str) -> bool:
        """Whether it is a yes or a no, or a count of things in what was read. No text would hold those."""
        word = " ".join(words_in(answer))
        if word in _VERDICTS:
            return True
        count = int(answer) if answer.isdecimal() else NUMBER_WORDS.get(word)
        return count is not None and count <= min(self._lines_read, _MOST_COUNTED_BY_EYE)

    def _was_inferred(self, answer: str, thought: str) -> bool:
        """Whether the thought gets there from a name or a number that was read: "Tromsø is in Norway"."""
        answer_words = set(words_in(answer))
        initials = "".join(word[0] for word in words_in(thought))
        is_in_thought = answer_words <= set(words_in(thought))
        is_acronym = answer.isupper() and "".join(words_in(answer)) in initials
        if not answer_words or not (is_in_thought or is_acronym) or _HEDGE.search(thought):
            return False
        for premise in [*_names_in(thought), *numbers_in(thought)]:
            is_new = premise not in self._work.question and premise not in answer
            if is_new and self._is_known(premise):
                return True
        return False

    def _was_reasoned(self, answer: str) -> bool:
        """Whether the question states its own premises, and the model's thoughts argue from them."""
        work = self._work
        if not self._states_premises or _YEAR.search(f"{work.question} {answer}"):
            return False
        thoughts = " ".join(step.thought for step in work.steps)
        if len(thoughts.split()) < _FEWEST_REASONING_WORDS or _HEDGE.search(thoughts):
            return False
        if any(name not in work.question for name in _names_in(thoughts)) or _YEAR.search(thoughts):
            return False  # a name from nowhere is a memory, and no reasoning
        uses_its_numbers = len(set(numbers_in(work.question)) & set(numbers_in(thoughts))) > 1
        has_several_premises = len(_SENTENCE_END.findall(work.question.partition("?")[0])) > 1
        return not self._is_about_the_world or uses_its_numbers or has_several_premises

    def _follow(self, step: Step) -> None:
        """Add what a step printed to the facts, if its code had something sound to work from."""
        self._facts.add_working(step.thought)
        code = CodeParts.of(step.code)
        opens_a_file = _OPENS_FILES.search(step.code) or _names_a_file(step.code, self._work.attachments)
        has_worked = bool(step.output) or not step.error
        reads = bool(opens_a_file and has_worked) or any(map(_reads, step.tool_calls))
        self.has_read = self.has_read or reads
        uses_a_source = reads or self._uses_sound_variable(code)
        is_sound = uses_a_source or self._has_sound_values(code)

        self._assigned |= code.assigned
        if is_sound:
            self._sound_names |= code.assigned
            self._add_output(step, code, uses_a_source)
        else:
            self._sound_names -= code.assigned
        self._sound_names -= {name for name, value in code.constants.items() if not self._is_known(value)}
        if step.answer is not None:
            is_typed = not uses_a_source and step.answer in list(set(code.values) - _EVERYDAY_NUMBERS)
            self._answer_is_computed = is_sound and code.computes_answer and not is_typed

    def _add_output(self, step: Step, code: CodeParts, uses_a_source: bool) -> None:
        output = step.shown_output
        if uses_a_source:
            self._lines_read += 1 + sum(output.count(sign) for sign in ("\n", ", ", ". ", "; "))
        else:
            for value in set(code.values) - _EVERYDAY_NUMBERS:  # what the code only repeats
                output = re.sub(rf"(?<![\w.]){re.escape(str(value))}(?![\w.])", " ", output)
        self._facts.add(output)

    def _uses_sound_variable(self, code: CodeParts) -> bool:
        """A name that no step has assigned was set up for the model, as the embedded model's `rows` is."""
        from_before = code.used - code.assigned - self._assigned - _KNOWN_NAMES - code.called
        return bool(code.used & self._sound_names) or (self.has_read and bool(from_before))

    def _has_sound_values(self, code: CodeParts) -> bool:
        """Whether most of the values that the model typed are facts. In a pure puzzle, any will do."""
        if not (self._is_about_the_world or self.has_read):
            return True
        typed = [value for value in dict.fromkeys(code.values) if value not in _EVERYDAY_NUMBERS]
        typed = typed[:_MOST_VALUES_CHECKED]
        if not typed:
            return code.has_loop or any(self._is_known(value) for value in code.values)
        known = [value for value in typed if self._is_known(value)]
        return len(known) > len(typed) / 2

    def _is_known(self, value: object) -> bool:
        text = str(value)
        has_numbers = all(map(self._facts.has_number, numbers_in(text)[:_MOST_VALUES_CHECKED]))
        return has_numbers and self._facts.has_phrase(text)
