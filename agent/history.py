"""Shortens a conversation to fit a model. Recent outputs stay whole, and older ones are cut to notes.

Providers charge less for the part of a request that starts like the last one. So a large window is left alone
until it is full, and then about half of it is freed at once.
"""

import functools
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field

from agent.models.messages import Message, size
from agent.models.route import Route
from agent.runtime.prompts import render
from tools.support import paging
from tools.support.reader import page_size

SHORT_CHARS = 400
"""An output this short is never shortened, so it need not be saved."""
_PROMPT_TOKENS = 1300
_LARGEST_PAGE = 120_000
_LARGE_BUDGET = 40_000
"""Below this many tokens, facts need all the room, and none is kept free for the sake of a cache."""


def fold_repeats(output: str) -> str:
    """Return the output with each long run of one line written once, with its count."""
    lines = []
    for line, run in itertools.groupby(output.split("\n")):
        count = len(list(run))
        is_long = count > 3 and line.strip() and count * len(line) > SHORT_CHARS
        lines += [line, render("history.repeats", count=count)] if is_long else [line] * count
    return "\n".join(lines)


def page_chars(route: Route) -> int:
    """Return how many characters one step may show: about a third of the model's free room."""
    return min(max(route.room - route.reply_room() - _PROMPT_TOKENS, 1500), _LARGEST_PAGE)


@dataclass(eq=False)
class Observation:
    """What a step printed. `source` is the workspace file that holds all of it."""

    output: str
    remark: str
    """An error or a hint, which is never cut."""
    source: str
    query: str
    """What counts as relevant when it is cut."""
    room: int
    images: Sequence[bytes] = ()
    _notes: dict[tuple[int, str], Message] = field(default_factory=dict)
    _shortened: dict[int, Message] = field(default_factory=dict)

    def withhold(self, remark: str) -> None:
        """Replace the output with a remark, because a provider refused it."""
        self.output, self.remark, self.images = "", remark, ()
        self._notes, self._shortened = {}, {}
        vars(self).pop("whole", None)

    @functools.cached_property
    def whole(self) -> Message:
        return self.within(self.room)

    @property
    def text(self) -> str:
        """What the model is shown when there is room."""
        return self.whole.text.removeprefix("Observation:\n")

    def within(self, chars: int) -> Message:
        """Return the output cut to about that many characters."""
        text = self.output
        if len(text) > max(chars, SHORT_CHARS):
            text = paging.overview(text, chars, page_size(self.room), self.source, self.query)
        return self._message(text, self.images)

    def note(self, next_thought: str, halvings: int = 0) -> Message:
        """Return the passages that bear on the task or on the model's next thought. They are chosen once."""
        key = max(self.room // 8 >> halvings, SHORT_CHARS), next_thought
        if key not in self._notes:
            self._notes[key] = self._write_note(*key)
        return self._notes[key]

    def shorten(self, budget: int, note: Message) -> None:
        """Have later requests of about this budget show the note in place of the output."""
        self._shortened.pop(budget, None)
        self._shortened[budget] = note

    def shown(self, budget: int) -> Message:
        """Return the form that it last had at about this budget, which drifts as token counts come in."""
        similar = (note for then, note in reversed(self._shortened.items()) if 2 / 3 < budget / then < 3 / 2)
        return next(similar, self.whole)

    def _write_note(self, chars: int, next_thought: str) -> Message:
        if len(self.output) <= chars:
            return self._message(self.output + (f"\n{render('history.image')}" if self.images else ""))
        seen = self.output if len(self.output) <= self.room else self.whole.text
        facts = paging.relevant(seen, f"{self.query} {next_thought}", chars) or f"{seen[:chars]}…"
        return self._message(f"{facts}\n{self._pointer}")

    @property
    def stub(self) -> Message:
        """The shortest form: only where to find the output."""
        return self._message(self._pointer if len(self.output) > SHORT_CHARS else self.output)

    @property
    def _pointer(self) -> str:
        return render("history.shortened", file=repr(self.source))

    def _message(self, text: str, images: Sequence[bytes] = ()) -> Message:
        body = "\n".join(filter(None, (text.rstrip(), self.remark))) or render("history.no_output")
        return Message("user", f"Observation:\n{body}", images)


Turn = Message | Observation


def fit(turns: Sequence[Turn], budget: int, compress: bool = True) -> list[Message]:
    """Return the turns as messages of at most `budget` tokens. The prompt and the task are never cut."""
    messages = [turn if isinstance(turn, Message) else turn.shown(budget) for turn in turns]
    outputs = [(index, turn) for index, turn in enumerate(turns) if isinstance(turn, Observation)]
    free = budget - size(messages[:2])

    def over() -> bool:
        return size(messages) > budget

    if outputs:
        *older, (last, newest) = outputs
        chars = newest.room
        while messages[last].size > free * 2 // 3 and chars > SHORT_CHARS:
            chars = chars * 2 // 3
            messages[last] = newest.within(chars)
        if compress:
            large = budget >= _LARGE_BUDGET
            if large and over():
                _make_room(messages, outputs, budget, free)
            batch = 0 if large else _batch([messages[index].size for index, _ in outputs], free * 2 // 3)
            for number, (index, turn) in enumerate(older):
                if messages[index] is turn.whole and (number < batch or over()):
                    messages[index] = turn.note(messages[index + 1].text)
        for index, turn in older:
            if over():
                messages[index] = turn.stub
    if over() and len(messages) > 4:
        messages.insert(2, Message("user", render("history.dropped")))
        while over() and len(messages) > 5:
            del messages[3]
    return messages


def _make_room(
    messages: list[Message], outputs: list[tuple[int, Observation]], budget: int, free: int
) -> None:
    """Leave the newest outputs whole in a third of the free tokens, and notes on all others in a fifth."""
    first = 0
    while (
        first < len(outputs) - 1 and size([messages[index] for index, _ in outputs[first + 1 :]]) >= free // 3
    ):
        first += 1
    for halvings in range(6):
        notes = [turn.note(messages[index + 1].text, halvings) for index, turn in outputs[:first]]
        if size(notes) <= free // 5:
            break
    for (index, turn), note in zip(outputs, notes, strict=False):
        messages[index] = note
        turn.shorten(budget, note)


def _batch(sizes: list[int], allowance: int) -> int:
    """Return how many outputs to shorten. Several go at a time, so that providers can cache the rest."""
    first = 0
    for end in range(1, len(sizes) + 1):
        if sum(sizes[first:end]) > allowance:
            while first < end - 1 and sum(sizes[first:end]) > allowance // 2:
                first += 1
    return first
