"""The Ask tab: conversations about the user's own questions and files."""

import functools
from pathlib import Path

import gradio as gr

from agent.models import embedded
from common import remove
from harness import chats
from harness.folders import new_folder
from harness.store.moving import set_aside
from harness.store.run_folder import RunFolder
from harness.turns import Turn, turns_of
from settings import UserError
from ui import run_cache
from ui.asking import Asker
from ui.clicks import Click
from ui.file_links import FileLink, file_link
from ui.shown_turn import Addresses, shown_turn
from ui.templating import read_asset, render
from ui.users import User
from ui.wiring import Updates, Wiring
from ui.wording import explain

_MOST_LINKS = 100
_TITLE_CHARS = 120
_REMEMBERED_UPLOADS = 20
_PRESS_ASK = "() => document.querySelector('[data-do=ask]')?.click()"
_NO_ACCOUNT = '<div data-account=""></div>'  # ask.js then forgets what the last account typed


class AskTab:
    """Shows the list of conversations, the open one, and the box for the next question."""

    def __init__(self, wiring: Wiring, asker: Asker) -> None:
        self._wiring = wiring
        self._asker = asker
        self._jobs = wiring.jobs
        wiring.add_actions(self.ask, self.ask_again, self.stop_asking, self.attach, self.detach)
        wiring.add_actions(self.open_chat, self.delete_chat, self.set_exact)

    def lay_out(self) -> None:
        wiring = self._wiring
        sign_in = render("note", text="Sign in to ask.")
        with gr.Row(elem_classes=["panes", "chat-panes"]):
            wiring.add_screen("chats", self._draw_list, tab="ask")
            with gr.Column(elem_id="chat-column"):
                wiring.add_screen("chat", self._draw_conversation, tab="ask", signed_out=sign_in)
                box = gr.Textbox(label="Your question", lines=1, max_lines=10, elem_id="question-box")
                script = read_asset("ask.js")
                wiring.add_screen("composer", self._draw_composer, "ask", _NO_ACCOUNT, script)
        wiring.add_field("text", box)
        wiring.let_actions_update(box)
        box.submit(None, js=_PRESS_ASK)  # the Enter key

    # Actions

    def ask(self, user: User, click: Click) -> Updates:
        """Send what is in the box: as a question, or as a message if the conversation is being answered."""
        with self._asker.one_at_a_time(user):
            folder = _open_chat(user) or new_folder(user.settings)
            files = chats.drafts(user.settings)
            if not self._asker.steer(user, folder, click.text, files):
                self._asker.ask(user, folder, click.text, files, report=not user.state.exact)
                chats.remove_drafts(files)
                user.state.chat = folder.path.name
        user.state.replaced_drafts = []
        return {self._wiring.fields["text"]: ""}

    def ask_again(self, user: User, _: Click) -> None:
        """Answer the conversation's last question, going on from where it was stopped."""
        folder = _open_chat(user)
        if not folder:
            raise UserError("That conversation is no longer here.")
        self._asker.answer_last_question(user, folder)

    def set_exact(self, user: User, click: Click) -> None:
        user.state.exact = bool(click.value)

    def stop_asking(self, user: User, _: Click) -> None:
        self._jobs.stop(user, "ask")

    def attach(self, user: User, click: Click) -> None:
        """Keep the uploaded files for the next question, and let ask.js know how that ended."""
        was_kept = False
        try:
            files = {upload.name: upload.checked_path() for upload in click.files}
            bytes_left = self._jobs.admit(user)
            user.state.replaced_drafts += chats.add_drafts(user.settings, files, bytes_left)
            was_kept = True
        finally:
            earlier_uploads = list(user.state.uploads.items())[-_REMEMBERED_UPLOADS:]
            user.state.uploads = dict([*earlier_uploads, (click.value, was_kept)])

    def detach(self, user: User, click: Click) -> None:
        chats.remove_drafts(path for path in chats.drafts(user.settings) if path.name == click.value)
        user.state.replaced_drafts = [name for name in user.state.replaced_drafts if name != click.value]

    def open_chat(self, user: User, click: Click) -> None:
        """Open the conversation of that name, or with none a new one."""
        user.state.chat = click.value

    def delete_chat(self, user: User, click: Click) -> None:
        folder = chats.saved(user.settings).get(click.value)
        if not folder:
            return
        aside = set_aside(folder)  # this raises if a question is still being answered
        if aside:
            remove(aside)

    # What is shown

    def _draw_list(self, user: User) -> str:
        titles = {name: _title(folder) for name, folder in chats.saved(user.settings).items()}
        return render("chats", titles=titles, current=user.state.chat)

    def _draw_conversation(self, user: User) -> str:
        folder = _open_chat(user)
        job = None
        if folder:
            job = self._jobs.latest(user, "ask", folder)
        running = bool(job and job.running)  # before the turns are read, or a new answer could be missed
        turns = turns_of(run_cache.records(folder))
        address = functools.partial(_address, user)
        shown = [shown_turn(user, turn, job, Addresses(address, address)) for turn in turns]

        problem = ""
        if job and shown and not shown[-1].card.problems:  # or the turn itself says what went wrong
            problem = explain(user, job.problem)
        return render(
            "chat",
            name=user.state.chat,
            turns=shown,
            follow_up_files=_follow_up_files(user, turns),
            running=running,
            notice=job.notice if job else "",
            problem=problem,
            is_damaged=bool(run_cache.damage(folder)),
        )

    def _draw_composer(self, user: User) -> str:
        job = self._jobs.running(user, "ask")
        return render(
            "composer",
            account=user.name,
            files=[file_link(user, path, path.name) for path in chats.drafts(user.settings)],
            replaced=user.state.replaced_drafts,
            uploads=user.state.uploads,
            exact=user.state.exact,
            running=bool(job),
            is_steering=bool(job and job.folder.path.name == user.state.chat),
            is_embedded=not job and user.has_only_embedded(),
            embedded_cost=embedded.COST,
        )


def _open_chat(user: User) -> RunFolder | None:
    """Return the conversation that the user has open, or None if it is a new one."""
    return chats.saved(user.settings).get(user.state.chat)


def _address(user: User, path: Path, name: str) -> str:
    return file_link(user, path, name).url


def _follow_up_files(user: User, turns: list[Turn]) -> list[FileLink]:
    """Return a link to each of the first files that a follow-up would find in its folder."""
    if not turns:
        return []
    folder = turns[-1].record.folder
    paths = turns[-1].left_behind.files
    names = sorted(name for name, path in paths.items() if path)  # an empty folder has no path
    return [file_link(user, folder.file(paths[name]), name) for name in names[:_MOST_LINKS]]


def _title(folder: RunFolder) -> str:
    """Return how a conversation is listed: by its first question."""
    try:
        first_task = next(iter(folder.each_task()), None)
    except UserError:
        return "A damaged conversation"
    if not first_task:
        return folder.path.name
    return first_task.question[:_TITLE_CHARS]
