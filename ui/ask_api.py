"""The endpoint /ask, through which a program on one's own machine asks with gradio_client."""

import shutil
import tempfile
from pathlib import Path
from typing import Any

import gradio as gr
from gradio.events import api

from common import wait
from harness import chats, turns
from harness.folders import new_folder
from harness.store.run_folder import RunFolder
from harness.store.task_record import list_records
from settings import UserError
from tools.support.context import safe_name
from ui.asking import Asker
from ui.clicks import UploadedFile
from ui.jobs import JobManager
from ui.users import User, Users

_NOT_UPLOADED = "`files` must be a list, as in files=[handle_file('sales.xlsx')]."


def add_endpoint(users: Users, jobs: JobManager, asker: Asker) -> None:
    """Add /ask to the page that is being built. It has no login, so it is not for a Space."""

    def ask(
        question: str, files: list[gr.FileData] | None = None, exact: bool = False, conversation: str = ""
    ) -> dict[str, Any]:
        """Answer a question. Returns the short answer, its explanation, its sources and the files made.

        Args:
            question: What to find out.
            files: Attachments, each given as handle_file(path).
            exact: Give one exact string, with no explanation.
            conversation: To ask a follow-up, the `conversation` of an earlier answer.
        """
        user = users.find()
        try:
            if not isinstance(question, str):
                raise UserError("`question` must be text.")
            folder = _conversation(user, conversation)
            wait(lambda: not jobs.running(user, "ask"))  # the page may be answering a question
            position = len(folder.tasks())  # a message from the page may add a later turn
            with tempfile.TemporaryDirectory() as scratch:
                attachments = _named_copies(files or [], Path(scratch))
                job = asker.ask(user, folder, question, attachments, report=not exact)
            wait(lambda: not job.running)
            answer = turns.as_plain_data(turns.turns_of(list_records(folder))[position])
        except (UserError, OSError) as error:
            raise gr.Error(user.settings.redact(str(error)), print_exception=False) from None
        if job.problem and not answer["answer"]:
            answer["error"] = user.settings.redact(job.problem)
        return answer | {"conversation": folder.path.name}

    api(ask, api_name="ask", concurrency_limit=1)


def _conversation(user: User, name: str) -> RunFolder:
    if not name:
        return new_folder(user.settings)
    folder = chats.saved(user.settings).get(str(name))
    if not folder:
        raise UserError(f"There is no conversation {name}. Leave `conversation` out to begin one.")
    return folder


def _named_copies(files: Any, scratch: Path) -> list[Path]:
    """Copy the uploads under the names that the caller's files have, since Gradio alters some."""
    if not isinstance(files, list):
        files = [files]
    copies = []
    for number, file in enumerate(files):
        upload = _upload_in(file)
        copy = scratch / str(number) / safe_name(upload.name)
        copy.parent.mkdir()
        copies.append(shutil.copyfile(upload.checked_path(), copy))
    return copies


def _upload_in(file: Any) -> UploadedFile:
    """Return what gradio_client sent for one file. Refuse a bare path, which it has not uploaded."""
    path = file.get("path") if isinstance(file, dict) else None
    if not isinstance(path, str):
        raise UserError(_NOT_UPLOADED)
    name = file.get("orig_name") or Path(path).name
    return UploadedFile(name=str(name), path=path)
