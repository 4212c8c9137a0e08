"""Says what a Space has lost of a user's runs.

A restart wipes its disk, so only the browser can know what was there. The card gives it a Glimpse to keep,
and screen.js sends that back when it finds itself talking to another server.
"""

from harness import chats
from harness.integrations.backup import Backup
from harness.reports.formatting import counted
from harness.store.run_folder import RunFolder
from ui.card.facts import StoredRun
from ui.disk_quota import VISITORS_KEPT, DiskQuota
from ui.state import Glimpse
from ui.users import User

_WHAT_IS_LEFT = (
    "The course keeps any score that you submitted. If you downloaded a run, upload it under Runs."
)
_WIPED = f"The Space restarted, which wiped its disk and your runs. {_WHAT_IS_LEFT}"
_HOW_TO_KEEP = "To keep runs, set RUNS_DATASET in this Space's settings."
_EVICTED = f"Your runs were deleted, to make room for newer visitors. {_WHAT_IS_LEFT}"
_NEARLY_EVICTED = (
    "Your runs are about to be deleted, to make room for newer visitors. "
    "Download this one, or run it to keep it."
)


def glimpse_of(user: User, folder: RunFolder, run: StoredRun) -> Glimpse:
    """Return what the user has here now."""
    if not run.total:
        return Glimpse(has_runs=bool(user.runs() or chats.saved(user.settings)))
    return Glimpse(has_runs=True, started=str(folder.info()["started"]), answered=run.answered)


def loss_of(user: User, now: Glimpse, quota: DiskQuota, backup: Backup | None) -> str:
    """Return what is lost or about to be, or "" if nothing is."""
    if now.has_runs and quota.is_nearly_evicted(user):
        return _NEARLY_EVICTED
    if not now.has_runs and quota.was_evicted(user):
        return _EVICTED

    before = user.state.before_restart
    if not before or (user.trusted and backup and backup.problem):  # which says itself that runs are to come
        return ""
    if before.has_runs and not now.has_runs:
        if user.trusted and not backup:
            return f"{_WIPED} {_HOW_TO_KEEP}"
        return _WIPED
    if before.started == now.started and before.answered > now.answered:
        return (
            f"The Space restarted, and this is an older copy of your run. It had "
            f"{counted(before.answered, 'answer')} then, and has {now.answered} here."
        )
    return ""


def keeping_of(user: User, now: Glimpse) -> str:
    """Return how long a visitor's runs are kept, once they have any."""
    if user.trusted or not now.has_runs:
        return ""
    return f"This Space keeps the runs of its last {VISITORS_KEPT} visitors, until it restarts."
