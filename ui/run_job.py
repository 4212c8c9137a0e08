"""The Run tab's job. It records in run.json how it ended, so that the page can still say after a restart."""

import contextlib
from collections.abc import Callable

from pydantic import BaseModel, ValidationError

from agent.models import catalogue
from agent.runtime.my_agent import with_agents_settings
from agent.runtime.signing import sign
from harness.store.records import Task
from harness.store.run_folder import RunFolder
from settings import Settings, UserError
from ui.card.facts import Ending
from ui.disk_quota import DiskQuota
from ui.jobs import Job
from ui.users import User

_FIELD = "page_job"


class Outcome(BaseModel):
    """How a job ended. Until it has, the record says `cut off`, which is what a restart leaves behind."""

    ending: Ending = "cut off"
    pause: str = ""
    """Why it paused."""
    models: str = ""
    """What it ran with, as `models_signature` gives it."""
    used_login: bool = False
    """Whether the user's sign-in was the model's key."""
    results_bytes: int = 0

    def is_latest(self, folder: RunFolder) -> bool:
        """Whether nothing else, such as the command line, has added to the run since."""
        return self.ending == "cut off" or self.results_bytes == _results_bytes(folder)


class RunJob(Job):
    """A job that answers a run's questions with these settings."""

    def __init__(
        self,
        user: User,
        folder: RunFolder,
        work: Callable[[Job], str | None],
        settings: Settings,
        submits: bool,
    ) -> None:
        super().__init__(user, folder, work, submits)
        self.outcome = Outcome(models=models_signature(settings), used_login=user.pays_with_login(settings))
        self._has_begun = False

    def planned(self, tasks: list[Task], todo: list[Task]) -> None:
        super().planned(tasks, todo)
        self._has_begun = True
        self.folder.update_info(**{_FIELD: self.outcome.model_dump()})  # the run holds the lock

    def run_to_end(self, quota: DiskQuota) -> None:
        super().run_to_end(quota)
        if self.is_cut_off:
            return
        ending: Ending = "ended"
        if self.pause:
            ending = "paused"
        elif self.stop.is_set():
            ending = "stopped"
        ended = {"ending": ending, "pause": self.pause, "results_bytes": _results_bytes(self.folder)}
        self.outcome = self.outcome.model_copy(update=ended)
        if self._has_begun:
            _record(self.folder, self.outcome)


def stored_outcome(folder: RunFolder) -> Outcome | None:
    """Return how the page's last job in a run ended, or None if it has had none."""
    try:
        return Outcome.model_validate(folder.info().get(_FIELD))
    except (ValidationError, UserError):
        return None


def adopt(folder: RunFolder) -> None:
    """Take over an uploaded run. If it was downloaded while it ran, no restart is to blame for its end."""
    outcome = stored_outcome(folder)
    if outcome and outcome.ending == "cut off":
        _record(folder, Outcome(ending="ended"))


def models_signature(settings: Settings) -> str:
    """Return a value that changes with the keys, models and budgets, and from which no key can be found."""
    settings = with_agents_settings(settings)
    parts: list[object] = [settings.llm_model, settings.run_token_budget, settings.run_cost_budget]
    for place, provider in enumerate(catalogue.chosen_providers(settings)):
        if place and provider.id == "hf":  # a token for the attachments is no cure for a pause
            continue
        own = settings.provider(provider.id)
        key = own.api_key.get_secret_value() if own.api_key else ""
        parts.append([provider.id, key, own.base_url, own.model])
    return sign(parts)


def _record(folder: RunFolder, outcome: Outcome) -> None:
    with contextlib.suppress(UserError, OSError), folder.writing():  # the run itself reports a full disk
        folder.update_info(**{_FIELD: outcome.model_dump()})


def _results_bytes(folder: RunFolder) -> int:
    try:
        return (folder.path / "results.jsonl").stat().st_size
    except OSError:
        return 0
