"""One question being worked on: what its agents share, and their way to the model."""

import re
from dataclasses import dataclass, replace
from typing import get_args

from agent.events import Trace
from agent.limits import Control
from agent.models.messages import Reply, Request
from agent.models.router import Router
from agent.recording import Recording
from agent.task import Question
from settings import Settings, Stage

_DEPTHS: dict[str, set[Stage]] = {
    "minimal": {"compress", "verify"},
    "standard": {"compress", "verify", "plan", "crosscheck", "citations", "critic"},
    "full": set(get_args(Stage)),
}
_NEEDS_THOUGHT = re.compile(
    r"(?i)\d|\b(?:how many|how much|if|each|every|"
    r"least|most|between|except|only|all|order|list|riddle|puzzle)\b"
)
_PLAIN_QUESTION = re.compile(r"(?i)(?:what|who|when|where|which)\b(?:\s+\S+){1,15}\?")


@dataclass(frozen=True)
class Job:
    settings: Settings
    question: Question
    router: Router
    control: Control
    trace: Trace
    recording: Recording

    def has(self, stage: Stage) -> bool:
        settings = self.settings
        return stage in {*_DEPTHS[settings.pipeline_depth], *settings.stages_on} - {*settings.stages_off}

    @property
    def thinks(self) -> bool:
        """On `auto`, thinking is skipped only for a short, plain look-up."""
        if self.settings.think_mode != "auto":
            return self.settings.think_mode == "on"
        text = self.question.text.strip()
        return bool(
            self.question.attachments or _NEEDS_THOUGHT.search(text) or not _PLAIN_QUESTION.fullmatch(text)
        )

    def by(self, agent: str) -> "Job":
        return replace(self, trace=self.trace.of(agent))

    def ask(self, request: Request) -> Reply:
        control, trace = self.control, self.trace
        return self.recording.reply(request, control, trace) or self.router.ask(request, control, trace)
