"""What all the work on one question shares: its limits, its trace, and what an earlier attempt recorded.

An attempt can be resumed or replayed. Whatever depends on the outside world therefore goes through one of the
`recorded` methods, which returns what the earlier attempt got. No other code knows whether that happened.
"""

import contextlib
import functools
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

from agent.models.messages import Request
from agent.runtime.events import ToolEvent, Trace
from agent.runtime.limits import Limits, Spending
from agent.runtime.recorded_calls import Call, Redo
from agent.runtime.replay import Recording
from agent.runtime.steering import Steering
from agent.task import Reading, Reply, Step
from settings import Settings
from tools import ToolError

T = TypeVar("T")
_NO_TIME_LIMIT = 1e9


@dataclass(frozen=True)
class Outcome:
    """How a call to a tool or to the web went well."""

    value: Any
    """What the caller gets."""
    result: Any
    """What the trace keeps of it, as JSON."""
    made: dict[str, str] = field(default_factory=dict)
    """The files that a replay needs, by name, in base64."""


@dataclass(frozen=True)
class Attempt:
    """The settings, limits and trace that all the work on one question shares."""

    settings: Settings
    limits: Limits
    trace: Trace
    _recording: Recording = field(default_factory=Recording)
    _on_step: Callable[[Step], None] = lambda _: None
    cleanup: contextlib.ExitStack = field(default_factory=contextlib.ExitStack)
    """Closed when the attempt ends, which deletes its working folders."""
    workspaces: list[Path] = field(default_factory=list)
    """The folders in which the question is being answered. In a vote there are several."""
    steering: Steering = field(default_factory=Steering)
    readings: list[Reading] = field(default_factory=list)
    """What all its agents have read so far. It is only filled if citations are checked."""

    @classmethod
    def untraced(cls, settings: Settings) -> "Attempt":
        """Return an attempt with no trace and no deadline, for using a model or a tool by itself."""
        limits = Limits(settings.but(question_timeout_seconds=_NO_TIME_LIMIT), Spending())
        return cls(settings, limits, Trace(settings))

    def of(self, agent: str) -> "Attempt":
        """Return the same attempt, with its events under another agent's name."""
        return replace(self, trace=self.trace.of(agent))

    def of_helper(self, name: str) -> "Attempt":
        """Return the same attempt, for an agent that helps this one, such as `main/critic-1`."""
        return self.of(f"{self.trace.agent}/{name}")

    def keep_workspace(self, folder: Path) -> None:
        """Mark a folder as one in which the question is being answered, which a follow-up can start from."""
        self.workspaces.append(folder)

    def report(self, step: Step) -> None:
        """Show a step to whoever watches the agent. Their time does not count towards its limit."""
        with self.limits.clock_stopped():
            self._on_step(step)

    def recorded(
        self, call: Call, do: Callable[[], Outcome], restore: Callable[[ToolEvent], Any], redo: Redo
    ) -> Outcome:
        """Return a call's outcome, or raise its ToolError. Either way, put the call in the trace.

        Args:
            call: The name and the arguments, without secrets.
            do: Makes the call.
            restore: Takes the earlier attempt's record of the call, brings back its files, and returns
                its value.
            redo: Whether a resumed attempt may make the call again.
        """
        earlier = self._recording.outcome(call, self.trace, redo)
        if earlier is None:
            return self.traced(call, do)
        return self.traced(Call.of(earlier), functools.partial(_play_back, earlier, restore))

    def recorded_reply(self, request: Request, ask: Callable[[], Reply]) -> Reply:
        """Return the reply that the earlier attempt got at this point, or else `ask()`."""
        return self._recording.reply(request, self.limits, self.trace) or ask()

    def recorded_choice(self, name: str, decide: Callable[[], T]) -> T | None:
        """Return what the earlier attempt decided at this point, or else `decide()`.

        Use it for a decision that could come out differently next time. Only a true value is recorded.
        """
        value: T | None
        if self._recording.has_decided(self.trace.agent):
            value = self._recording.choice(name, self.trace.agent)
        else:
            value = decide()
        if value:
            self.trace.note(name, value=value)
        return value

    def recorded_messages(self, heard: int) -> list[str]:
        """Return the user's messages that are new to an agent which has had `heard` of them."""
        earlier = self._recording.messages  # an agent that begins after a resume needs these too

        def waiting() -> list[str]:
            sent_since = self.steering.take_after(max(heard - len(earlier), 0))
            return list(self.settings.redact(earlier[heard:] + sent_since))

        return self.recorded_choice("steer", waiting) or []

    def recorded_review(self, answer: str, objections: list[str]) -> list[str]:
        """Trace the objections to an answer, and return them, or else those of the earlier attempt.

        Its release may have had other checks, and what it did next followed from theirs.
        """
        earlier = self._recording.objections(self.trace.agent)
        if earlier is not None:
            objections = earlier
        self.trace.note("review", answer=answer, objections=objections)
        return objections

    @property
    def recorded_tool_names(self) -> set[str]:
        """The tools that need not exist, because the earlier attempt has every result of theirs."""
        return self._recording.tool_names

    def traced(self, call: Call, do: Callable[[], Outcome]) -> Outcome:
        """Make a call whatever was recorded, and put it in the trace."""
        start = time.monotonic()
        try:
            outcome = do()
        except ToolError as error:
            message = self.settings.redact(str(error))
            self.trace.add(call.event(error=message, seconds=time.monotonic() - start))
            raise ToolError(message) from None
        self.trace.add(call.event(outcome.result, outcome.made, seconds=time.monotonic() - start))
        return outcome


def _play_back(earlier: ToolEvent, restore: Callable[[ToolEvent], Any]) -> Outcome:
    if earlier["error"] is not None:
        raise ToolError(earlier["error"])
    return Outcome(restore(earlier), earlier["result"], earlier["made"])
