"""Previews a submission, and sends exactly what was shown. submitted.py words how it stands."""

import hashlib
from dataclasses import replace

from common import wait
from harness import submission
from harness.store.run_folder import RunFolder
from harness.submission import Submission
from settings import UserError
from ui import question_list, run_cache
from ui.clicks import Click
from ui.state import FailedSend
from ui.submitted import Preview, Submitted, compared
from ui.users import User
from ui.wording import explain

_DIGEST_CHARS = 16


def panel_of(user: User, folder: RunFolder) -> Submitted:
    """Return how the run's submission stands, for templates/submit.html."""
    name = user.name_of(folder)
    is_sending = name in user.state.sending  # before the submissions are read, which it adds to as it ends
    records = run_cache.records(folder)
    answers = {}
    for record in records:
        if record.repeat == 1 and record.row and record.row.prediction:
            answers[record.task.task_id] = record.row.prediction
    lines = folder.submissions() if records else []
    panel = replace(compared(lines, answers, user.username, user.code_link), is_sending=is_sending)
    numbers = question_list.numbers(records)
    if panel.sent:
        differing = panel.sent.differing_ids(answers)
        changed = tuple(number for task_id, number in numbers.items() if task_id in differing)
        panel = replace(panel, changed_questions=changed)

    failed = user.state.failed_sends.get(name)
    is_previewed = user.state.preview == name
    prepared = _prepared_if_possible(user, folder) if failed or is_previewed else None
    if not prepared:
        return panel
    digest = _digest(prepared)
    if failed and failed.digest == digest and failed.submissions_before == len(lines):
        panel = replace(panel, failure=failed.reason)
    if is_previewed:
        panel = replace(panel, preview=Preview(prepared, digest, numbers))
    return panel


def send_unless_sent(user: User, folder: RunFolder, submissions_before: int) -> None:
    """Submit a run that has just ended, unless the user has sent the very same answers while it ran."""
    wait(lambda: user.name_of(folder) not in user.state.sending)
    prepared = _prepared_if_possible(user, folder)
    if not prepared:  # the card says what is missing
        return
    lines = folder.submissions()[submissions_before:]
    if compared(lines, prepared.answers, user.username, user.code_link).stage != "scored":
        _send(user, folder, prepared)


# Actions


def preview(user: User, click: Click) -> None:
    _prepare(user, user.find_run(click.run))  # this says what is missing, if anything
    user.state.preview = click.run


def close_preview(user: User, _: Click) -> None:
    user.state.preview = ""


def send(user: User, click: Click) -> None:
    """Send the submission whose digest the button holds. If it has changed since, only say so."""
    if user.state.preview != click.run:  # it was sent or closed in another browser tab, as the page now shows
        return
    folder = user.find_run(click.run)
    prepared = _prepare(user, folder)
    if _digest(prepared) != click.value:
        raise UserError("The answers or your name have changed. Look at them again, and then send.")
    _send(user, folder, prepared)


def _send(user: User, folder: RunFolder, prepared: Submission) -> None:
    """Send a submission, and keep in the user's state that it is under way, and then any failure."""
    name = user.name_of(folder)
    state = user.state
    state.begin_sending(name)
    failure = None
    try:
        submission.send(folder, prepared, user.settings)
    except (UserError, OSError) as error:
        failure = FailedSend(explain(user, str(error)), _digest(prepared), len(folder.submissions()))
    finally:
        state.end_sending(name, failure)


def _prepare(user: User, folder: RunFolder) -> Submission:
    return submission.prepare(folder, user.username, user.code_link)


def _prepared_if_possible(user: User, folder: RunFolder) -> Submission | None:
    try:
        return _prepare(user, folder)
    except UserError:
        return None


def _digest(prepared: Submission) -> str:
    return hashlib.sha256(ascii(prepared).encode()).hexdigest()[:_DIGEST_CHARS]
