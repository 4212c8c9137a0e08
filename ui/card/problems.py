"""Finds how a run's last job ended, and whether what ended it early still stands."""

from agent.models import pause
from harness.store.run_folder import RunFolder
from settings import UserError
from ui import run_cache
from ui.card.facts import Problem
from ui.disk_quota import DiskQuota
from ui.jobs import Job
from ui.run_job import Outcome, RunJob, models_signature, stored_outcome
from ui.users import User
from ui.wording import explain

_LOGIN_EXPIRED = "The run paused, because Hugging Face stopped accepting your sign-in while it ran."
_SIGNED_IN_AGAIN = "The run paused when your sign-in expired. You are signed in again, so it can go on."


def last_outcome(folder: RunFolder, job: Job | None) -> Outcome:
    """Return how the run last ended. If the page did not run it, only a pause can be told, from its rows."""
    outcome = job.outcome if isinstance(job, RunJob) else stored_outcome(folder)
    if outcome and outcome.is_latest(folder):
        return outcome
    for record in run_cache.records(folder):
        row = record.row
        if row and row.stop_reason == "paused" and row.error:
            return Outcome(ending="paused", pause=row.error)
    return Outcome(ending="ended")


def standing_problem(
    user: User, folder: RunFolder, job: Job | None, outcome: Outcome, quota: DiskQuota
) -> Problem | None:
    """Return what ended the run's last job early, unless its cause has gone."""
    if job and job.course_is_down:
        return Problem("course", explain(user, job.problem))
    if job and job.filled_the_disk:
        return _lack_of_room(user, quota)
    if outcome.pause:
        return _pause(user, outcome)
    if isinstance(job, RunJob) and job.problem and job.outcome.is_latest(folder):
        return Problem("failed", explain(user, job.problem))
    return None


def news_of_login(user: User, outcome: Outcome) -> str:
    """Return what to tell a user who has signed in again since their sign-in paused the run, or ""."""
    if _was_login(outcome) and not _has_same_models(user, outcome) and not user.state.choices.key:
        return _SIGNED_IN_AGAIN
    return ""


def _pause(user: User, outcome: Outcome) -> Problem | None:
    text = pause.as_of_now(outcome.pause)
    if not text or not _has_same_models(user, outcome):
        return None
    if _was_login(outcome):
        return Problem("login", _LOGIN_EXPIRED)
    return Problem(pause.cause_of(text), explain(user, text))


def _was_login(outcome: Outcome) -> bool:
    return outcome.used_login and pause.cause_of(outcome.pause) == "key"


def _has_same_models(user: User, outcome: Outcome) -> bool:
    """Whether the user has changed no key, model or budget since. If that is not known, they have not."""
    try:
        return outcome.models in ("", models_signature(user.run_settings()))
    except UserError:  # the set-up lacks something, and the card says what
        return False


def _lack_of_room(user: User, quota: DiskQuota) -> Problem | None:
    try:
        quota.bytes_left(user)
    except UserError as error:
        return Problem("failed", str(error))
    return None
