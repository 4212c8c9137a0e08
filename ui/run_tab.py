"""The Run tab: run the course's questions or the practice ones, watch them, and submit the answers."""

import gradio as gr

from agent.runtime.my_agent import with_agents_settings
from harness import second_try, status, submission
from harness.folders import default_folder
from harness.options import RunOptions
from harness.running import Run
from harness.same_settings import NOTICE_START
from harness.store.moving import set_aside
from harness.store.records import Row
from harness.store.run_folder import RunFolder
from harness.store.task_record import TaskRecord
from settings import Settings, UserError
from ui import question_list, run_cache, submit_panel
from ui.clicks import Click
from ui.disk_quota import VISITORS_KEPT
from ui.jobs import Job
from ui.question_card import card_of
from ui.setup_panel import SetupPanel
from ui.templating import render
from ui.users import User
from ui.wiring import Updates, Wiring
from ui.wording import explain

SOURCES = {"course": "Course", "practice": "Practice"}
_EMBEDDED_QUESTIONS = 3  # the embedded model can take minutes for one


class RunTab:
    """Shows one source's run: the next step and the progress on top, and the questions below."""

    def __init__(self, wiring: Wiring, setup: SetupPanel) -> None:
        self._wiring = wiring
        self._jobs = wiring.jobs
        self._setup = setup
        wiring.add_actions(self.choose_source, self.select, self.run, self.run_and_submit, self.stop)
        wiring.add_actions(self.redo_doubtful, self.random_question, self.rerun, self.start_over)

    def lay_out(self) -> None:
        wiring = self._wiring
        welcome = render("welcome", space=wiring.users.settings.space_id)
        wiring.add_screen("progress", self._draw_progress, tab="run", signed_out=welcome)
        self._setup.lay_out()
        with gr.Row(elem_classes="panes"):
            wiring.add_screen("questions", self._draw_questions, tab="run")
            wiring.add_screen("steps", self._draw_steps, tab="run")

    # Actions

    def choose_source(self, user: User, click: Click) -> None:
        source = click.value
        if source not in SOURCES:
            raise UserError("Choose the course's questions or the practice ones.")
        if source != self._source(user):
            self._jobs.check_idle(user, "run")
            user.state.task = ""
            user.state.choices.limit = 0  # or a practice limit would cut the course short
        user.state.source = source

    def select(self, user: User, click: Click) -> None:
        user.state.task = click.value

    def run(self, user: User, _: Click) -> Updates:
        options = RunOptions(source=self._source(user), limit=self._limit(user))
        return self._start(user, options)

    def run_and_submit(self, user: User, _: Click) -> Updates:
        options = RunOptions(source=self._source(user), limit=self._limit(user))
        return self._start(user, options, then_submit=True)

    def redo_doubtful(self, user: User, _: Click) -> Updates:
        options = RunOptions(source=self._source(user), doubtful_only=True)
        return self._start(user, options)

    def random_question(self, user: User, _: Click) -> Updates:
        options = RunOptions(source=self._source(user), random=True)
        return self._start(user, options)

    def rerun(self, user: User, click: Click) -> Updates:
        """Answer one question again, with the attachment that the button uploaded, if any."""
        task_id = click.value
        supplied = {}
        if click.files:
            supplied[task_id] = click.files[0].checked_path()
        options = RunOptions(source=self._source(user), only=(task_id,), supplied=supplied)
        updates = self._start(user, options)
        user.state.task = question_list.make_key(task_id)
        return updates

    def stop(self, user: User, _: Click) -> None:
        self._jobs.stop(user, "run")

    def start_over(self, user: User, _: Click) -> None:
        set_aside(self._folder(user))  # this raises if the run is still going
        self._jobs.forget(user, self._folder(user))
        user.state.task = ""
        user.state.preview = ""
        user.state.message = "The earlier run is kept under Runs."

    def _start(self, user: User, options: RunOptions, then_submit: bool = False) -> Updates:
        """Start a run in the background, and fold the set-up away. If something is missing, open it."""
        folder = default_folder(options.source, user.settings)
        try:
            settings = user.run_settings()
            if then_submit:
                _check_can_submit(user, options.source)
        except UserError as error:
            user.state.message = explain(user, str(error))
            return self._setup.opened()

        def work(job: Job) -> str | None:
            submissions_before = len(folder.submissions())
            pause_reason = Run(folder, options, job, job.stop).execute(settings)
            if pause_reason:
                return pause_reason
            if then_submit:
                if not job.stop.is_set() and not job.next:  # a job that is queued will submit instead
                    _submit_unless_sent(user, folder, settings, submissions_before)
            elif not job.had_work:
                job.announce(status.of_nothing_run(options))
            return None

        self._jobs.start("run", Job(user, folder, work, submits=then_submit), queue=then_submit)
        user.state.show_source(options.source)
        return self._setup.closed()

    # Which run the tab is about

    def _source(self, user: User) -> str:
        """Return the source that is running, or else was chosen, or else suits the user's model."""
        job = self._jobs.running(user, "run")
        if job:
            return job.folder.path.name
        if user.state.source in SOURCES:
            return user.state.source
        has_course_run = default_folder("course", user.settings).exists()
        if not has_course_run and user.has_only_embedded():
            return "practice"
        return "course"

    def _folder(self, user: User) -> RunFolder:
        return default_folder(self._source(user), user.settings)

    def _limit(self, user: User) -> int | None:
        """Return how many questions to answer, or None for all."""
        if user.state.choices.limit:
            return user.state.choices.limit
        if self._source(user) == "practice" and user.has_only_embedded():
            return _EMBEDDED_QUESTIONS
        return None

    # What is shown

    def _draw_progress(self, user: User) -> str:
        source = self._source(user)
        folder = default_folder(source, user.settings)
        job = self._jobs.latest(user, "run", folder)
        running = bool(job and job.running)
        records = run_cache.records(folder)
        rows = [record.row for record in records if record.row]

        problem = job.problem if job else _stored_pause(rows)
        totals = run_cache.totals(folder) if records else ""
        return render(
            "progress",
            user=user,
            sources=SOURCES,
            source=source,
            run=folder.path.name,
            missing=self._setup.next_step(user, source),
            limit=self._limit(user),
            job=job,
            running=running,
            second_try_was_stopped=bool(records) and second_try.is_under_way(folder),
            totals=totals,
            total=len(records),
            answered=sum(1 for row in rows if row.prediction),
            doubtful=sum(1 for row in rows if row.is_in_doubt),
            problem=explain(user, problem),
            damage=explain(user, run_cache.damage(folder)),
            announcement=explain(user, _announcement(user, folder, job)),
            is_nearly_evicted=self._jobs.quota.is_nearly_evicted(user),
            visitors_kept=VISITORS_KEPT,
            panel=submit_panel.panel_of(user, folder),
            certificate_url=submission.CERTIFICATE_URL,
        )

    def _draw_questions(self, user: User) -> str:
        folder = self._folder(user)
        job = self._jobs.latest(user, "run", folder)
        records = run_cache.records(folder)
        selected = _selected(user, records, job)
        return question_list.draw(records, selected, action="select", steps_id="steps", job=job)

    def _draw_steps(self, user: User) -> str:
        folder = self._folder(user)
        job = self._jobs.latest(user, "run", folder)
        selected = _selected(user, run_cache.records(folder), job)
        if not selected:
            return ""
        return render("question", card=card_of(user, selected, job), can_rerun=True)


def _check_can_submit(user: User, source: str) -> None:
    """Raise UserError if the answers could not be submitted. It is better to hear that before the run."""
    if source == "course" and user.has_only_embedded():
        raise UserError("The embedded model cannot pass the course. Paste a key, or press Run only.")
    submission.identity(source, user.username, user.code_link)


def _submit_unless_sent(user: User, folder: RunFolder, settings: Settings, submissions_before: int) -> None:
    """Submit the run's answers, unless the user has sent the very same ones during its second try."""
    prepared = submit_panel.prepare(user, folder)
    for sent in folder.submissions()[submissions_before:]:
        if sent.get("answers") == prepared.answers and sent.get("username") == prepared.username:
            return
    submission.send(folder, prepared, settings)


def _selected(user: User, records: list[TaskRecord], job: Job | None) -> TaskRecord | None:
    """Return the question to show: the user's choice, or else the one that is being answered."""
    key = user.state.task
    if not key and job:
        key = question_list.make_key(job.current_task_id())
    return question_list.select(records, key)


def _stored_pause(rows: list[Row]) -> str:
    """Return why a run paused, or "". It is read from the rows, so that it is still shown after a restart."""
    for row in rows:
        if row.stop_reason == "paused" and row.error:
            return row.error
    return ""


def _announcement(user: User, folder: RunFolder, job: Job | None) -> str:
    """Return what the run last said of itself and, between runs, how the settings have changed."""
    if job and job.running:
        return job.announcement
    announcement = ""
    if job and not job.announcement.startswith(NOTICE_START):  # the settings may have changed again
        announcement = job.announcement
    return f"{announcement} {_notice_of_changes(user, folder)}".strip()


def _notice_of_changes(user: User, folder: RunFolder) -> str:
    """Return how the run's next answers would be made differently, to be read before a button is pressed."""
    try:
        beginning = run_cache.beginning(folder)
        if not beginning or len(folder.repeats()) > 1:  # a run with repeats stops instead, and says why
            return ""
        settings = with_agents_settings(user.run_settings())
        changes = beginning.changes(settings, ask_local_server=False)
    except UserError:  # the page says elsewhere what is missing
        return ""
    if not changes:
        return ""
    return beginning.notice(changes)
