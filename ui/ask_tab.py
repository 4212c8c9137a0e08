"""The Ask tab: conversations about the user's own questions and files."""

import contextlib
import filecmp
from pathlib import Path
from typing import Any

import gradio as gr

from agent.task import Question
from common import remove
from harness import chats, launch
from harness.listing import Entry
from harness.store import chat_folder
from harness.store.run_folder import RunFolder
from settings import UserError
from ui import questions
from ui.access import User
from ui.context import Click, PageContext, render
from ui.jobs import Job
from ui.wording import explain

_MOST_LINKS = 100


class AskTab:
    def __init__(self, context: PageContext) -> None:
        self._context, self._jobs = context, context.jobs
        context.add_actions(self.ask, self.ask_again, self.stop_asking, self.attach, self.detach)
        context.add_actions(self.open_chat, self.delete_chat)

    def draw(self) -> None:
        context = self._context
        with gr.Row(elem_classes=["panes", "chat-panes"]):
            context.screen("chats", "ask", self._list)
            with gr.Column(elem_id="chat-column"):
                context.screen("chat", "ask", self._conversation, render("note", text="Sign in to ask."))
                box = gr.Textbox(label="Your question", lines=1, max_lines=10, elem_id="question-box")
                context.screen("composer", "ask", self._composer)
        context.fields["text"] = context.settable["text"] = box
        box.submit(None, js="() => document.querySelector('[data-do=ask]')?.click()")

    # Actions

    def ask(self, user: User, click: Click) -> dict[Any, Any]:
        settings, folder = user.run_settings(), _current(user) or launch.new_folder(user.settings)
        Question(click.text, tuple(chats.drafts(settings))).check(settings)
        if self._jobs.running(user, "ask"):
            raise UserError("Your last question is still going. Wait for it, or stop it.")
        self._jobs.admit(user)
        chats.add_question(folder, click.text, chats.drafts(settings), settings)
        chats.clear_drafts(settings)
        user.state.chat = folder.path.name
        self.ask_again(user, click)
        return {self._context.fields["text"]: ""}

    def ask_again(self, user: User, _: Click) -> None:
        """Answer the conversation's last question, going on from where it was stopped."""
        if not (folder := _current(user)):
            raise UserError("That conversation is no longer here.")
        settings = user.run_settings()
        self._jobs.start("ask", Job(user, folder, lambda job: chats.answer(folder, settings, job, job.stop)))

    def stop_asking(self, user: User, _: Click) -> None:
        if job := self._jobs.running(user, "ask"):
            job.stop.set()

    def attach(self, user: User, click: Click) -> None:
        files = {upload.name: upload.file() for upload in click.files}
        chats.add_drafts(user.settings, files, room=self._jobs.admit(user))

    def detach(self, user: User, click: Click) -> None:
        for path in chats.drafts(user.settings):
            if path.name == click.value:
                remove(path)

    def open_chat(self, user: User, click: Click) -> None:
        """Open the conversation of that name, or with none a new one."""
        user.state.chat = click.value

    def delete_chat(self, user: User, click: Click) -> None:
        if (folder := chats.saved(user.settings).get(click.value)) and (aside := folder.set_aside()):
            remove(aside)

    # What is shown

    def _list(self, user: User) -> str:
        titles = {name: _title(folder) for name, folder in chats.saved(user.settings).items()}
        return render("chats", titles=titles, current=user.state.chat)

    def _conversation(self, user: User) -> str:
        folder = _current(user)
        job = self._jobs.latest(user, "ask", folder) if folder else None
        entries, damage = questions.readable(folder)
        turns = [questions.steps_of(user, entry, job) for entry in entries]
        left = chat_folder.Listing()
        for turn, entry in zip(turns, entries, strict=True):
            turn["attached"] = [
                link for link in turn["attached"] if not _was_carried(link["name"], entry, left)
            ]
            left = chat_folder.left_by(entry.folder, entry.task, entry.row)
            turn["not_kept"] = left.not_kept
        return render(
            "chat",
            turns=turns,
            folder=_links(user, folder, left) if folder else [],
            name=user.state.chat,
            running=bool(job and job.running),
            notice=job.notice if job else "",
            problem=explain(user, job.problem) if job and turns and not turns[-1]["problems"] else "",
            is_damaged=bool(damage),
            is_embedded=user.has_only_embedded(),
        )

    def _composer(self, user: User) -> str:
        drafts: list[Path] = chats.drafts(user.settings)
        files = [questions.file_link(user, path) for path in drafts]
        return render("composer", files=files, running=bool(self._jobs.running(user, "ask")))


def _current(user: User) -> RunFolder | None:
    return chats.saved(user.settings).get(user.state.chat)


def _was_carried(name: str, entry: Entry, before: chat_folder.Listing) -> bool:
    """Whether an attachment is only a copy of a file that the folder had, as older conversations made."""
    copy = entry.folder.attachment(entry.task.task_id, name)
    for earlier, path in before.files.items():
        if path and earlier.rpartition("/")[2] == name:
            with contextlib.suppress(OSError):
                if filecmp.cmp(copy, entry.folder.file(path)):
                    return True
    return False


def _links(user: User, folder: RunFolder, listing: chat_folder.Listing) -> list[dict[str, Any]]:
    """Return a link to each of the first files that a follow-up would find in its folder."""
    names = sorted(name for name, path in listing.files.items() if path)
    return [questions.file_link(user, folder.file(listing.files[name]), name) for name in names[:_MOST_LINKS]]


def _title(folder: RunFolder) -> str:
    try:
        return next((task.question[:120] for task in folder.each_task()), folder.path.name)
    except UserError:
        return "A damaged conversation"
