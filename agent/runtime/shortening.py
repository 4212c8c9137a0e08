"""The four ways in which `history.fit` shortens a conversation.

Providers charge less for the part of a request that starts like the last one. So outputs are shortened
several at a time, and a large window is left alone until it is full, when about half of it is freed at once.
"""

from collections.abc import Sequence

from agent.models.messages import Message, size
from agent.runtime.observation import SHORT_CHARS, Observation, Turn
from agent.runtime.prompts import render

_NEVER_CUT = 2  # the system prompt and the task
_NEWEST_STEP = 2  # its reply and its output
_LARGE_BUDGET = 40_000
"""Below this many tokens, facts need the whole budget, and none is kept free for the sake of a cache."""
_MOST_HALVINGS = 5


class Draft:
    """One request's messages, while they are being shortened to a budget in tokens."""

    def __init__(self, turns: Sequence[Turn], token_budget: int) -> None:
        self._token_budget = token_budget
        self.messages: list[Message] = []
        self._outputs: dict[int, Observation] = {}
        """By its place among the messages, oldest first."""
        for place, turn in enumerate(turns):
            if isinstance(turn, Observation):
                self._outputs[place] = turn
                self.messages.append(turn.as_last_shown(token_budget))
            else:
                self.messages.append(turn)
        self._places = list(self._outputs)
        self._free_tokens = token_budget - size(self.messages[:_NEVER_CUT])

    def cut_newest_output(self) -> None:
        """Cut the newest output until it takes at most two thirds of the free tokens."""
        if not self._places:
            return
        place = self._places[-1]
        newest = self._outputs[place]
        chars = newest.page_chars
        while self.messages[place].size > self._free_tokens * 2 // 3 and chars > SHORT_CHARS:
            chars = chars * 2 // 3
            self.messages[place] = newest.within(chars)

    def replace_old_outputs_with_notes(self, whole_outputs: int | None) -> None:
        """Cut older outputs to the passages that bear on the question, oldest first.

        If `whole_outputs` is given, all but that many of the newest are cut, however much room there is.
        """
        if whole_outputs:
            for place in self._places[:-whole_outputs]:
                next_thought = self.messages[place + 1].text
                self.messages[place] = self._outputs[place].brief_note(next_thought)

        due = 0
        if self._token_budget < _LARGE_BUDGET:
            due = self._count_due_for_notes()
        elif self._is_too_long():
            self._free_half_of_a_large_window()

        for number, place in enumerate(self._places[:-1]):
            is_whole = self.messages[place] is self._outputs[place].whole
            if is_whole and (number < due or self._is_too_long()):
                self.messages[place] = self._note(place)

    def replace_old_outputs_with_file_names(self) -> None:
        """Leave of older outputs only the name of the file that holds them, oldest first."""
        for place in self._places[:-1]:
            if self._is_too_long():
                self.messages[place] = self._outputs[place].shortest

    def drop_oldest_steps(self) -> None:
        """Leave whole steps out, oldest first, and say so. The newest step stays."""
        if not self._is_too_long() or len(self.messages) <= _NEVER_CUT + _NEWEST_STEP:
            return
        start = [*self.messages[:_NEVER_CUT], Message("user", render("history.dropped"))]
        steps = self.messages[_NEVER_CUT:]
        while size(start) + size(steps) > self._token_budget and len(steps) > _NEWEST_STEP:
            del steps[0]
        self.messages = start + steps

    def _is_too_long(self) -> bool:
        return size(self.messages) > self._token_budget

    def _tokens(self, places: Sequence[int]) -> int:
        return sum(self.messages[place].size for place in places)

    def _note(self, place: int, halvings: int = 0) -> Message:
        next_thought = self.messages[place + 1].text
        return self._outputs[place].note(next_thought, halvings)

    def _count_due_for_notes(self) -> int:
        """Return how many of the oldest outputs become notes in a small window.

        Whenever the whole ones outgrew two thirds of the free tokens, they were cut back to half of that.
        """
        allowance = self._free_tokens * 2 // 3
        due = 0
        for end in range(1, len(self._places) + 1):
            if self._tokens(self._places[due:end]) <= allowance:
                continue
            while due < end - 1 and self._tokens(self._places[due:end]) > allowance // 2:
                due += 1
        return due

    def _free_half_of_a_large_window(self) -> None:
        """Leave the newest outputs whole in a third of the free tokens, and notes on the rest in a fifth."""
        older = []
        for number, place in enumerate(self._places[:-1]):
            if self._tokens(self._places[number + 1 :]) < self._free_tokens // 3:
                break
            older.append(place)

        for halvings in range(_MOST_HALVINGS + 1):
            notes = [self._note(place, halvings) for place in older]
            if size(notes) <= self._free_tokens // 5:
                break
        for place, note in zip(older, notes, strict=True):
            self.messages[place] = note
            self._outputs[place].keep_note(self._token_budget, note)
