"""Shows a run's score, previews a submission, and sends exactly what was shown."""

import hashlib
from typing import Any

from harness import submission
from harness.store.run_folder import RunFolder
from settings import UserError
from ui.access import User
from ui.context import Click


def values(user: User, folder: RunFolder) -> dict[str, Any]:
    """Return what templates/submit.html shows: the last score, and the preview if it is open."""
    sent, ready = folder.submissions(), None
    if user.state.preview == folder.path.name:
        try:
            ready = submission.prepare(folder, *user.submitter())
        except UserError:  # the user is changing their name or link
            ready = None
    return {
        "run": folder.path.name,
        "last_result": str(sent[-1].get("result", "")) if sent else "",
        "passed": submission.has_passed(sent),
        "certificate_url": submission.CERTIFICATE_URL,
        "ready": ready,
        "digest": _digest(ready),
    }


def preview(user: User, click: Click) -> None:
    submission.prepare(user.find_run(click.run), *user.submitter())  # this says what is missing, if anything
    user.state.preview = click.run


def close_preview(user: User, _: Click) -> None:
    user.state.preview = ""


def send(user: User, click: Click) -> None:
    """Send the submission whose digest the button holds. If it has changed since, only say so."""
    folder = user.find_run(click.run)
    ready = submission.prepare(folder, *user.submitter())
    if user.state.preview != click.run:
        raise UserError("Those answers have been sent already, or their preview was closed.")
    if _digest(ready) != click.value:
        raise UserError("The answers or your name have changed. Look at them again, and then send.")
    user.state.preview = ""
    submission.send(folder, ready, user.settings)


def _digest(ready: submission.Submission | None) -> str:
    return hashlib.sha256(ascii(ready).encode()).hexdigest()[:16]
