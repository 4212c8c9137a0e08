"""What all the work on one question shares."""

import contextlib
from dataclasses import dataclass, field, replace
from pathlib import Path

from agent.runtime.events import Trace
from agent.runtime.limits import Limits, Spending
from agent.runtime.replay import Recording
from settings import Settings


@dataclass(frozen=True)
class Attempt:
    """The settings, limits and trace that all the work on one question shares."""

    settings: Settings
    limits: Limits
    trace: Trace
    recording: Recording = field(default_factory=Recording)
    cleanup: contextlib.ExitStack = field(default_factory=contextlib.ExitStack)
    """Closed when the attempt ends, which deletes its working folders."""
    workspaces: list[Path] = field(default_factory=list)
    """The folders in which the question is being answered. In a vote there are several."""

    @classmethod
    def untraced(cls, settings: Settings) -> "Attempt":
        """Return an attempt with no trace and no deadline, for using a model or a tool by itself."""
        return cls(settings, Limits(settings.but(question_timeout_seconds=1e9), Spending()), Trace(settings))

    def of(self, agent: str) -> "Attempt":
        """Return the same attempt, with its events under another agent's name."""
        return replace(self, trace=self.trace.of(agent))
