"""The Ask tab: conversations about the user's own questions and files."""

from dataclasses import dataclass

import gradio as gr

from agent.task import Question
from common import remove
from harness import chats
from harness.folders import new_folder
from harness.store import chat_folder
from harness.store.moving import set_aside
from harness.store.run_folder import RunFolder
from harness.store.task_record import TaskRecord
from settings import UserError
from ui import run_cache
from ui.clicks import Click
from ui.file_links import FileLink, file_link
from ui.jobs import Job
from ui.question_card import QuestionCard, card_of
from ui.templating import render
from ui.users import User
from ui.wiring import Updates, Wiring
from ui.wording import explain

_MOST_LINKS = 100
_TITLE_CHARS = 120
_PRESS_ASK = "() => document.querySelector('[data-do=ask]')?.click()"


@dataclass(frozen=True)
class _ShownTurn:
    """One question of a conversation, and its answer."""

    card: QuestionCard
    attached: list[FileLink]
    """The files that the user added with this question."""
    left_behind: chat_folder.Listing
    """The working folder as this turn left it."""


class AskTab:
    """Shows the list of conversations, the open one, and the box for the next question."""

    def __init__(self, wiring: Wiring) -> None:
        self._wiring = wiring
        self._jobs = wiring.jobs
        wiring.add_actions(self.ask, self.ask_again, self.stop_asking, self.attach, self.detach)
        wiring.add_actions(self.open_chat, self.delete_chat)

    def lay_out(self) -> None:
        wiring = self._wiring
        sign_in = render("note", text="Sign in to ask.")
        with gr.Row(elem_classes=["panes", "chat-panes"]):
            wiring.add_screen("chats", self._draw_list, tab="ask")
            with gr.Column(elem_id="chat-column"):
                wiring.add_screen("chat", self._draw_conversation, tab="ask", signed_out=sign_in)
                box = gr.Textbox(label="Your question", lines=1, max_lines=10, elem_id="question-box")
                wiring.add_screen("composer", self._draw_composer, tab="ask")
        wiring.add_field("text", box)
        wiring.let_actions_update(box)
        box.submit(None, js=_PRESS_ASK)  # the Enter key

    # Actions

    def ask(self, user: User, click: Click) -> Updates:
        """Add the question in the box to the open conversation, or to a new one, and start answering it."""
        settings = user.run_settings()
        folder = _open_chat(user) or new_folder(user.settings)
        files = chats.drafts(settings)
        Question(click.text, tuple(files)).check(settings)
        self._jobs.check_idle(user, "ask")
        self._jobs.admit(user)

        chats.add_question(folder, click.text, files, settings)
        chats.remove_drafts(files)
        user.state.chat = folder.path.name
        self.ask_again(user, click)
        return {self._wiring.fields["text"]: ""}

    def ask_again(self, user: User, _: Click) -> None:
        """Answer the conversation's last question, going on from where it was stopped."""
        folder = _open_chat(user)
        if not folder:
            raise UserError("That conversation is no longer here.")
        settings = user.run_settings()

        def work(job: Job) -> str | None:
            return chats.answer(folder, settings, job, job.stop)

        self._jobs.start("ask", Job(user, folder, work))

    def stop_asking(self, user: User, _: Click) -> None:
        self._jobs.stop(user, "ask")

    def attach(self, user: User, click: Click) -> None:
        """Keep the uploaded files for the next question."""
        files = {upload.name: upload.checked_path() for upload in click.files}
        bytes_left = self._jobs.admit(user)
        chats.add_drafts(user.settings, files, bytes_left)

    def detach(self, user: User, click: Click) -> None:
        for path in chats.drafts(user.settings):
            if path.name == click.value:
                remove(path)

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
        turns = _turns(user, run_cache.records(folder), job)

        problem = ""
        if job and turns and not turns[-1].card.problems:  # or the turn itself says what went wrong
            problem = explain(user, job.problem)
        return render(
            "chat",
            name=user.state.chat,
            turns=turns,
            follow_up_files=_follow_up_files(user, turns),
            running=bool(job and job.running),
            notice=job.notice if job else "",
            problem=problem,
            is_damaged=bool(run_cache.damage(folder)),
            is_embedded=user.has_only_embedded(),
        )

    def _draw_composer(self, user: User) -> str:
        files = [file_link(user, path, path.name) for path in chats.drafts(user.settings)]
        running = bool(self._jobs.running(user, "ask"))
        return render("composer", files=files, running=running)


def _open_chat(user: User) -> RunFolder | None:
    """Return the conversation that the user has open, or None if it is a new one."""
    return chats.saved(user.settings).get(user.state.chat)


def _turns(user: User, records: list[TaskRecord], job: Job | None) -> list[_ShownTurn]:
    turns = []
    working_folder = chat_folder.Listing()
    for record in records:
        card = card_of(user, record, job)
        added = chat_folder.attached_by_user(record.folder, record.task, working_folder)
        attached = [link for link in card.attached if link.name in added]
        working_folder = chat_folder.left_by(record.folder, record.task, record.row)
        turns.append(_ShownTurn(card, attached, working_folder))
    return turns


def _follow_up_files(user: User, turns: list[_ShownTurn]) -> list[FileLink]:
    """Return a link to each of the first files that a follow-up would find in its folder."""
    if not turns:
        return []
    last_turn = turns[-1]
    folder = last_turn.card.record.folder
    paths = last_turn.left_behind.files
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
