"""Runs a recorded attempt's code again, with the model and the tools played back from its trace."""

from collections.abc import Iterable

from agent.events import Event, Trace
from agent.limits import Control
from agent.models.messages import Reply, Request
from agent.models.router import ModelError, Router
from agent.pipeline import Pipeline
from agent.recording import Recording
from settings import Settings


class _NoModel(Router):
    def ask(self, request: Request, control: Control, trace: Trace) -> Reply:
        raise ModelError("The recording has no further reply.")


class Replayer(Pipeline):
    """Assign it the attempt's events as `interrupted`. It uses no key and no network."""

    def __init__(self, start: Event) -> None:
        # Where the deadline or a budget struck is in the recording, so neither is measured again.
        super().__init__(Settings(llm_provider="embedded", question_timeout_seconds=1e9, **start["settings"]))
        self.router = _NoModel(self.settings)

    def _recording(self, events: Iterable[Event]) -> Recording:
        return Recording(events, offline=True)
