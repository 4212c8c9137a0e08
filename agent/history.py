"""Fits a conversation into a model's room. Recent outputs stay whole; older ones become notes."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

from agent.models.messages import Message, size
from agent.models.route import Route
from tools import paging
from tools.reader import page_size

SHORT_CHARS = 400
"""An output this short is never shortened, so it need not be saved."""
_PROMPT_TOKENS = 1300
_LARGEST_PAGE = 120_000


def page_chars(route: Route) -> int:
    """What one step may show: a third of the room that the prompt leaves, at three characters a token."""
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
    _note: Message | None = None

    def withhold(self, remark: str) -> None:
        self.output, self.remark, self.images, self._note = "", remark, (), None
        vars(self).pop("whole", None)

    @functools.cached_property
    def whole(self) -> Message:
        return self.within(self.room)

    def within(self, chars: int) -> Message:
        text = self.output
        if len(text) > max(chars, SHORT_CHARS):
            text = paging.overview(text, chars, page_size(self.room), self.source, self.query)
        return self._message(text, self.images)

    def note(self, next_thought: str) -> Message:
        """The passages that bear on the task, or that the model went on to use. Written once."""
        self._note = self._note or self._write_note(next_thought)
        return self._note

    def _write_note(self, next_thought: str) -> Message:
        chars = max(self.room // 8, SHORT_CHARS)
        if len(self.output) <= chars:
            return self._message(f"{self.output}\n[An image was shown here.]" if self.images else self.output)
        seen = self.output if len(self.output) <= self.room else self.whole.text
        facts = paging.relevant(seen, f"{self.query} {next_thought}", chars) or f"{seen[:chars]}…"
        return self._message(f"{facts}\n{self._pointer}")

    @property
    def stub(self) -> Message:
        return self._message(self._pointer if len(self.output) > SHORT_CHARS else self.output)

    @property
    def _pointer(self) -> str:
        return f"[Shortened. For the rest: read({self.source!r}, find='words')]"

    def _message(self, text: str, images: Sequence[bytes] = ()) -> Message:
        body = "\n".join(filter(None, (text.rstrip(), self.remark))) or "(Nothing was printed.)"
        return Message("user", f"Observation:\n{body}", images)


Turn = Message | Observation


def fit(turns: Sequence[Turn], budget: int, compress: bool = True) -> list[Message]:
    """The first two turns, the instructions and the task, are never touched."""
    messages = [turn if isinstance(turn, Message) else turn.whole for turn in turns]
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
            batch = _batch([messages[index].size for index, _ in outputs], free * 2 // 3)
            for number, (index, turn) in enumerate(older):
                if number < batch or over():
                    messages[index] = turn.note(messages[index + 1].text)
        for index, turn in older:
            if over():
                messages[index] = turn.stub
    if over() and len(messages) > 4:
        messages.insert(2, Message("user", "[Earlier steps are left out. Their variables and files remain.]"))
        while over() and len(messages) > 5:
            del messages[3]
    return messages


def _batch(sizes: list[int], allowance: int) -> int:
    """How many outputs to shorten. They go several at a time, so the prompt's start stays cacheable."""
    first = 0
    for end in range(1, len(sizes) + 1):
        if sum(sizes[first:end]) > allowance:
            while first < end - 1 and sum(sizes[first:end]) > allowance // 2:
                first += 1
    return first
