"""The Run tab: run the course's questions or the practice ones, watch them, and submit the answers."""

import functools
import time
from pathlib import Path
from typing import Any

import gradio as gr

from agent.runtime.my_agent import with_agents_settings
from harness import launch, status, submission
from harness.listing import Entry
from harness.same_settings import NOTICE_START, Beginning
from harness.selection import Selection
from harness.store.run_folder import RunFolder
from settings import UserError
from ui import questions, submit_panel
from ui.access import User
from ui.context import Click, PageContext, render
from ui.jobs import Job
from ui.quota import VISITORS_KEPT
from ui.setup import Setup
from ui.wording import explain

SOURCES = {"course": "Course", "practice": "Practice"}
_EMBEDDED_QUESTIONS = 3  # the embedded model can take minutes for one


class RunTab:
    def __init__(self, context: PageContext, setup: Setup) -> None:
        self._context, self._jobs, self._setup = context, context.jobs, setup
        context.add_actions(self.choose_source, self.select, self.run, self.run_and_submit, self.stop)
        context.add_actions(self.redo_doubtful, self.random_question, self.rerun, self.start_over)

    def draw(self) -> None:
        welcome = render("welcome", space=self._context.access.settings.space_id)
        self._context.screen("progress", "run", self._progress, signed_out=welcome)
        self._setup.draw()
        with gr.Row(elem_classes="panes"):
            self._context.screen("questions", "run", self._questions)
            self._context.screen("steps", "run", self._steps)

    # Actions

    def choose_source(self, user: User, click: Click) -> None:
        if click.value not in SOURCES:
            raise UserError("Choose the course's questions or the practice ones.")
        if (job := self._jobs.running(user, "run")) and job.folder.path.name != click.value:
            raise UserError("Your run is still going. Wait for it, or stop it.")
        if click.value != self._source(user):  # or a practice limit would cut the course short
            user.state.task, user.state.choices.limit = "", 0
        user.state.source = click.value

    def select(self, user: User, click: Click) -> None:
        user.state.task = click.value

    def run(self, user: User, _: Click) -> dict[Any, Any]:
        return self._start(user, Selection(limit=self._limit(user)))

    def run_and_submit(self, user: User, _: Click) -> dict[Any, Any]:
        return self._start(user, Selection(limit=self._limit(user)), then_submit=True)

    def redo_doubtful(self, user: User, _: Click) -> dict[Any, Any]:
        return self._start(user, Selection(doubtful_only=True))

    def random_question(self, user: User, _: Click) -> dict[Any, Any]:
        return self._start(user, Selection(random=True))

    def rerun(self, user: User, click: Click) -> dict[Any, Any]:
        """Answer one question again, with the attachment that the button uploaded, if any."""
        supplied = {click.value: click.files[0].file()} if click.files else {}
        updates = self._start(user, Selection(only=(click.value,), supplied=supplied))
        user.state.task = f"1:{click.value}"
        return updates

    def stop(self, user: User, _: Click) -> None:
        if job := self._jobs.running(user, "run"):
            job.stop.set()

    def start_over(self, user: User, _: Click) -> None:
        self._folder(user).set_aside()  # this raises if the run is still going
        self._jobs.forget(user, self._folder(user))
        user.state.task = user.state.preview = ""
        user.state.message = "The earlier run is kept under Runs."

    def _start(self, user: User, selection: Selection, then_submit: bool = False) -> dict[Any, Any]:
        """Start a run in the background, and fold the set-up away. If something is missing, open it."""
        source, folder, fields = self._source(user), self._folder(user), self._context.settable["setup"]
        try:
            settings, names = user.run_settings(), user.submitter()
            if then_submit and source == "course" and user.has_only_embedded():
                raise UserError("The embedded model cannot pass the course. Paste a key, or press Run only.")
            if then_submit:
                submission.identity(source, *names)  # better to hear of a missing name now than after the run
        except UserError as error:
            user.state.message = explain(user, str(error))
            return {fields: gr.update(open=True)}

        def work(job: Job) -> str | None:
            paused = launch.run_source(source, folder, settings, selection, job, job.stop)
            if then_submit and not (paused or job.stop.is_set() or job.next):
                submission.send(folder, submission.prepare(folder, *user.submitter()), settings)
            elif not (job.had_work or then_submit or paused):
                job.said = status.of_nothing_run(selection)
            return paused

        job = Job(user, folder, work)
        job.submits = then_submit
        self._jobs.start("run", job, queue=then_submit)
        user.state.source, user.state.task, user.state.preview = source, "", ""
        return {fields: gr.update(open=False)}

    # What is shown

    def _source(self, user: User) -> str:
        if job := self._jobs.running(user, "run"):
            return job.folder.path.name
        if user.state.source in SOURCES:
            return user.state.source
        has_course = launch.default_folder("course", user.settings).exists()
        return "practice" if not has_course and user.has_only_embedded() else "course"

    def _folder(self, user: User) -> RunFolder:
        return launch.default_folder(self._source(user), user.settings)

    def _limit(self, user: User) -> int | None:
        is_slow = self._source(user) == "practice" and user.has_only_embedded()
        return user.state.choices.limit or (_EMBEDDED_QUESTIONS if is_slow else None)

    def _progress(self, user: User) -> str:
        source, folder = self._source(user), self._folder(user)
        job, (entries, damage) = self._jobs.latest(user, "run", folder), questions.readable(folder)
        running = job if job and job.running else None
        rows = [entry.row for entry in entries if entry.row]
        # A pause is read from the rows, so that it is still shown after a restart.
        pauses = [row.error for row in rows if row.stop_reason == "paused" and row.error and not running]
        problem = job.problem if job else next(iter(pauses), "")
        said = job.said if job else ""
        if not running:
            said = "" if said.startswith(NOTICE_START) else said  # the settings may have changed again
            said = f"{said} {_about_changes(user, folder)}".strip()
        return render(
            "progress",
            user=user,
            sources=SOURCES,
            source=source,
            missing=self._setup.missing(user, source),
            limit=self._limit(user),
            job=job,
            running=running,
            seconds=time.monotonic() - running.started if running else 0,
            totals=_totals(folder.path, folder.version()) if entries else "",
            answered=sum(bool(row.prediction) for row in rows),
            total=len(entries),
            doubtful=sum(bool(row.doubts or row.failed) for row in rows),
            problem=explain(user, problem),
            damage=explain(user, damage),
            said=explain(user, said),
            is_nearly_evicted=self._jobs.quota.is_nearly_evicted(user),
            visitors_kept=VISITORS_KEPT,
            **submit_panel.values(user, folder),
        )

    def _selected(self, user: User) -> tuple[list[Entry], Entry | None, Job | None]:
        """Return the questions, and the one to show: the user's choice, or else the one being answered."""
        entries, _ = questions.readable(folder := self._folder(user))
        job = self._jobs.latest(user, "run", folder)
        wanted = user.state.task or (f"1:{next(iter(list(job.live)), job.latest_task)}" if job else "")
        chosen = (entry for entry in entries if questions.key_of(entry) == wanted)
        return entries, next(chosen, next(iter(entries), None)), job

    def _questions(self, user: User) -> str:
        return questions.question_list(*self._selected(user), "select", "steps")

    def _steps(self, user: User) -> str:
        _, entry, job = self._selected(user)
        return render("question", can_rerun=True, **questions.steps_of(user, entry, job)) if entry else ""


def _about_changes(user: User, folder: RunFolder) -> str:
    """Return how the run's next answers would be made differently, to be read before a button is pressed."""
    try:
        beginning = _beginning(folder.path, folder.version())
        if not beginning or folder.repeats()[1:]:  # a run with repeats stops instead, and says why
            return ""
        changes = beginning.changes(with_agents_settings(user.run_settings()), ask_local_server=False)
    except UserError:  # the page says elsewhere what is missing
        return ""
    return beginning.notice(changes) if changes else ""


@functools.lru_cache(maxsize=32)
def _beginning(path: Path, _version: object) -> Beginning | None:
    return Beginning.of(RunFolder(path))


@functools.lru_cache(maxsize=32)
def _totals(path: Path, _version: object) -> str:
    return status.of_run(RunFolder(path))
