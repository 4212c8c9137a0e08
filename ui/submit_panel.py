"""Shows a run's score, previews a submission, and sends exactly what was shown."""

import contextlib
import hashlib
from dataclasses import dataclass

from harness import submission
from harness.store.run_folder import RunFolder
from harness.submission import Submission
from settings import UserError
from ui.clicks import Click
from ui.users import User

_DIGEST_CHARS = 16


@dataclass(frozen=True)
class SubmitPanel:
    """What templates/submit.html shows."""

    last_result: str
    """What the course said of the run's last submission."""
    has_passed: bool
    preview: Submission | None
    """What would be sent, while the preview is open."""

    @property
    def digest(self) -> str:
        """A hash of the preview. The Send button holds it, so that only what was shown can be sent."""
        return _digest(self.preview)


def panel_of(user: User, folder: RunFolder) -> SubmitPanel:
    sent = folder.submissions()
    last_result = ""
    if sent:
        last_result = str(sent[-1].get("result", ""))
    prepared = None
    if user.state.preview == folder.path.name:
        with contextlib.suppress(UserError):  # the user is changing their name or link
            prepared = prepare(user, folder)
    return SubmitPanel(last_result, submission.has_passed(sent), prepared)


def prepare(user: User, folder: RunFolder) -> Submission:
    """Return what this user would send of a run, or raise a UserError that says what is missing."""
    return submission.prepare(folder, user.username, user.code_link)


# Actions


def preview(user: User, click: Click) -> None:
    prepare(user, user.find_run(click.run))  # this says what is missing, if anything
    user.state.preview = click.run


def close_preview(user: User, _: Click) -> None:
    user.state.preview = ""


def send(user: User, click: Click) -> None:
    """Send the submission whose digest the button holds. If it has changed since, only say so."""
    folder = user.find_run(click.run)
    prepared = prepare(user, folder)
    if user.state.preview != click.run:
        raise UserError("Those answers have been sent already, or their preview was closed.")
    if _digest(prepared) != click.value:
        raise UserError("The answers or your name have changed. Look at them again, and then send.")
    user.state.preview = ""
    submission.send(folder, prepared, user.settings)


def _digest(prepared: Submission | None) -> str:
    return hashlib.sha256(ascii(prepared).encode()).hexdigest()[:_DIGEST_CHARS]
