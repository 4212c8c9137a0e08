"""What a step printed, in each of the lengths in which a model may be shown it."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field

from agent.models.messages import OUTPUT_HEADING, Message
from agent.models.route import Route
from agent.runtime.prompts import render
from tools.support import paging
from tools.support.reader import page_size

SHORT_CHARS = 400
"""An output this short is never shortened, so it need not be saved."""
_SYSTEM_PROMPT_TOKENS = 1300
_SMALLEST_PAGE = 1500
_LARGEST_PAGE = 120_000
_MOST_REPEATS_SHOWN = 3
_NOTES_PER_PAGE = 8
_BRIEF_NOTE_CHARS = 1000


def page_chars(route: Route) -> int:
    """Return how many characters one step may show: about a third of what fits in the model's prompt."""
    free_tokens = route.token_budget - route.reply_budget() - _SYSTEM_PROMPT_TOKENS
    chars = free_tokens  # a token has about three characters
    return min(max(chars, _SMALLEST_PAGE), _LARGEST_PAGE)


def fold_repeats(output: str) -> str:
    """Return the output with each long run of one line written once, with its count."""
    lines = []
    for line, run in itertools.groupby(output.split("\n")):
        count = len(list(run))
        is_long = count > _MOST_REPEATS_SHOWN and count * len(line) > SHORT_CHARS
        if is_long and line.strip():
            lines += [line, render("history.repeats", count=count)]
        else:
            lines += [line] * count
    return "\n".join(lines)


@dataclass(eq=False)
class Observation:
    """A step's output. It remembers how it was shortened, so that later requests can repeat that."""

    output: str
    remarks: str
    """An error or advice, which is never cut."""
    file_name: str
    """The workspace file that holds the whole output."""
    question: str
    """What counts as relevant when the output is cut."""
    page_chars: int
    """The most characters of it that are ever shown."""
    pictures: Sequence[bytes] = ()
    _whole: Message | None = None
    _notes: dict[tuple[int, str], Message] = field(default_factory=dict)
    _note_by_budget: dict[int, Message] = field(default_factory=dict)

    @property
    def whole(self) -> Message:
        """The longest form: one page."""
        if self._whole is None:
            self._whole = self.within(self.page_chars)
        return self._whole

    @property
    def text(self) -> str:
        """The text of the longest form, without its heading."""
        return self.whole.text.removeprefix(OUTPUT_HEADING)

    @property
    def shortest(self) -> Message:
        """The shortest form, which only says where to find the output."""
        if len(self.output) <= SHORT_CHARS:
            return self._message(self.output)
        return self._message(self._where_to_find())

    def within(self, chars: int) -> Message:
        """Return the output cut to about that many characters."""
        text = self.output
        if len(text) > max(chars, SHORT_CHARS):
            text = paging.overview(text, chars, page_size(self.page_chars), self.file_name, self.question)
        return self._message(text, self.pictures)

    def note(self, next_thought: str, halvings: int = 0) -> Message:
        """Return the passages that bear on the question, or on what the model thought after reading them.

        A note has an eighth of a page, and half as much for each of `halvings`.
        """
        return self._note_within(self.page_chars // _NOTES_PER_PAGE // 2**halvings, next_thought)

    def brief_note(self, next_thought: str) -> Message:
        """Return a note that is short in a large window too, where an eighth of a page holds most outputs."""
        return self._note_within(min(self.page_chars // _NOTES_PER_PAGE, _BRIEF_NOTE_CHARS), next_thought)

    @property
    def was_compressed(self) -> bool:
        """Whether a note on it has left something out."""
        return any(len(self.output) > chars for chars, _ in self._notes)

    def _note_within(self, chars: int, next_thought: str) -> Message:
        chars = max(chars, SHORT_CHARS)
        if (chars, next_thought) not in self._notes:
            self._notes[chars, next_thought] = self._write_note(chars, next_thought)
        return self._notes[chars, next_thought]

    def keep_note(self, token_budget: int, note: Message) -> None:
        """Have later requests of about this budget show the note in place of the output."""
        self._note_by_budget.pop(token_budget, None)  # so that it counts as the newest
        self._note_by_budget[token_budget] = note

    def as_last_shown(self, token_budget: int) -> Message:
        """Return the text that earlier requests used, so that the provider's cache still matches.

        A model's budget drifts as its token counts come in, so one of about the same size counts.
        """
        for earlier_budget, note in reversed(self._note_by_budget.items()):
            if 2 / 3 < token_budget / earlier_budget < 3 / 2:
                return note
        return self.whole

    def withhold(self, remark: str) -> None:
        """Replace the output with a remark, because a provider refused it."""
        self.output = ""
        self.remarks = remark
        self.pictures = ()
        self._whole = None
        self._notes = {}
        self._note_by_budget = {}

    def _write_note(self, chars: int, next_thought: str) -> Message:
        if len(self.output) <= chars:
            if self.pictures:
                return self._message(f"{self.output}\n{render('history.image')}")
            return self._message(self.output)
        seen = self.output
        if len(seen) > self.page_chars:
            seen = self.whole.text
        passages = paging.relevant(seen, f"{self.question} {next_thought}", chars)
        if not passages:
            passages = f"{seen[:chars]}…"
        return self._message(f"{passages}\n{self._where_to_find()}")

    def _where_to_find(self) -> str:
        return render("history.shortened", file=repr(self.file_name))

    def _message(self, text: str, pictures: Sequence[bytes] = ()) -> Message:
        parts = [part for part in (text.rstrip(), self.remarks) if part]
        body = "\n".join(parts) or render("history.no_output")
        return Message("user", OUTPUT_HEADING + body, pictures)


Turn = Message | Observation
"""One turn of a conversation, before it is shortened for a model."""
