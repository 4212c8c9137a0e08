"""The Run tab: run the course's questions or the practice ones, watch them, and submit the answers."""

import contextlib
import mimetypes
import secrets
from dataclasses import replace
from pathlib import PurePath

import gradio as gr
from pydantic import ValidationError

from harness import status
from harness.options import RunOptions
from harness.running import Run
from harness.store.moving import set_aside
from harness.store.task_record import TaskRecord
from settings import UserError
from ui import question_list, run_cache, submit_panel
from ui.card.contents import card_for, question_before_running
from ui.card.gathering import Gatherer
from ui.clicks import Click
from ui.jobs import Job
from ui.question_card import card_of
from ui.run_job import RunJob
from ui.setup_panel import SetupPanel
from ui.state import SOURCES, Glimpse
from ui.templating import render
from ui.users import User
from ui.wiring import Updates, Wiring


class RunTab:
    """Shows one source's run: the card on top (see card/), and the questions below."""

    def __init__(self, wiring: Wiring, setup: SetupPanel, gatherer: Gatherer) -> None:
        self._wiring = wiring
        self._jobs = wiring.jobs
        self._setup = setup
        self._gatherer = gatherer
        self._server_id = secrets.token_hex(4)  # by which a browser tells that there was a restart
        wiring.add_actions(self.choose_source, self.select, self.run, self.run_and_submit, self.stop)
        wiring.add_actions(self.redo_doubtful, self.random_question, self.rerun, self.start_over)

    def lay_out(self) -> None:
        wiring = self._wiring
        welcome = render("welcome", space=wiring.users.settings.space_id)
        card = wiring.add_screen("progress", self._draw_card, tab="run", signed_out=welcome)
        wiring.on([card.submit], _recall)
        self._setup.lay_out()
        with gr.Row(elem_classes="panes"):
            wiring.add_screen("questions", self._draw_questions, tab="run")
            wiring.add_screen("steps", self._draw_steps, tab="run")

    # Actions

    def choose_source(self, user: User, click: Click) -> None:
        if click.value not in SOURCES:
            raise UserError("Choose the course's questions or the practice ones.")
        if click.value == user.source():
            user.state.source = click.value
        elif not self._jobs.running(user, "run"):
            user.state.show_source(click.value)
            user.settle_limit()

    def select(self, user: User, click: Click) -> None:
        user.state.task = click.value

    def run(self, user: User, click: Click) -> Updates:
        return self._start_if_offered(user, click, RunOptions())

    def run_and_submit(self, user: User, click: Click) -> Updates:
        return self._start_if_offered(user, click, RunOptions(), then_submit=True)

    def redo_doubtful(self, user: User, click: Click) -> Updates:
        return self._start_if_offered(user, click, RunOptions(doubtful_only=True))

    def random_question(self, user: User, click: Click) -> Updates:
        return self._start_if_offered(user, click, RunOptions(random=True))

    def rerun(self, user: User, click: Click) -> Updates:
        """Answer one question again, with the attachment that the button uploaded, if any."""
        key = question_list.make_key(click.value)
        record = question_list.select(run_cache.records(user.current_run()), key)
        if not record or record.task.task_id != click.value:
            raise UserError("That question is no longer in this run.")
        supplied = {}
        if click.files:
            _check_kind(click.files[0].name, record.task.file_names)
            supplied[click.value] = click.files[0].checked_path()
        updates = self._start(user, RunOptions(only=(click.value,), supplied=supplied))
        user.state.task = key
        return updates

    def stop(self, user: User, _: Click) -> None:
        self._jobs.stop(user, "run")

    def start_over(self, user: User, click: Click) -> None:
        if card_for(self._gatherer.facts(user)).offers(click.do):
            folder = user.current_run()
            user.state.show_source(folder.path.name)
            set_aside(folder)
            self._jobs.forget(user, folder)

    def _start_if_offered(
        self, user: User, click: Click, options: RunOptions, then_submit: bool = False
    ) -> Updates:
        """Start a run, unless the button has left the card since it was drawn. Then the card says why."""
        facts = self._gatherer.facts(user)
        if not card_for(facts).offers(click.do):
            return {} if facts.going else self._setup.opened()
        if not options.reruns:
            options = options.but(limit=facts.setup.limit)
        return self._start(user, options, then_submit)

    def _start(self, user: User, options: RunOptions, then_submit: bool = False) -> Updates:
        """Start a run in the background, and fold the set-up away."""
        folder = user.current_run()
        options = options.but(source=folder.path.name, keep_agent=user.trusted)  # a visitor can download it
        settings = user.run_settings()

        def work(job: Job) -> str | None:
            submissions_before = len(folder.submissions())
            pause_reason = Run(folder, options, job, job.stop).execute(settings)
            if pause_reason:
                return pause_reason
            if then_submit:
                if not job.stop.is_set():
                    submit_panel.send_unless_sent(user, folder, submissions_before)
            elif not job.had_work:
                job.announce(status.of_nothing_run(options))
            return None

        self._jobs.start("run", RunJob(user, folder, work, settings, then_submit), queue=then_submit)
        user.state.show_source(options.source)
        user.state.before_restart = None
        return self._setup.closed()

    # What is shown

    def _draw_card(self, user: User) -> str:
        facts = self._gatherer.facts(user)
        card = card_for(facts)
        return render(
            "card", card=card, facts=facts, sources=SOURCES, user_name=user.name, server=self._server_id
        )

    def _draw_questions(self, user: User) -> str:
        folder = user.current_run()
        job = self._jobs.latest(user, "run", folder)
        records = run_cache.records(folder)
        selected = _selected(user, records, job)
        return question_list.draw(records, selected, action="select", steps_id="steps", job=job)

    def _draw_steps(self, user: User) -> str:
        folder = user.current_run()
        job = self._jobs.latest(user, "run", folder)
        selected = _selected(user, run_cache.records(folder), job)
        if not selected:
            return ""
        question = card_of(user, selected, job)
        if (
            question.row and question.row.stop_reason == "paused"
        ):  # the card says why, for as long as it holds
            question = replace(question, problems=[])
        facts = self._gatherer.facts(user)
        can_rerun = facts.can_run and not facts.going and not facts.submitted.is_sending
        return render("question", card=question, can_rerun=can_rerun, confirm=question_before_running(facts))


def _recall(user: User | None, event: gr.EventData) -> None:
    """Keep what a browser last saw of the user's runs, before the server restarted."""
    if user:
        with contextlib.suppress(ValidationError, AttributeError):  # a browser can send anything
            user.state.before_restart = Glimpse.model_validate_json(event.glimpse)


def _check_kind(supplied_name: str, wanted_names: tuple[str, ...]) -> None:
    """Raise UserError if a file's name shows that it is of another kind than the question's attachments."""
    endings = [ending.lower() for ending in PurePath(supplied_name).suffixes]  # both of sum.py.txt
    supplied_type, _ = mimetypes.guess_type(supplied_name)
    for name in wanted_names:
        wanted_ending = PurePath(name).suffix.lower()
        wanted_type, _ = mimetypes.guess_type(name)
        if not endings or not wanted_ending or wanted_ending in endings:
            return
        if wanted_type and wanted_type == supplied_type:  # as .jpg and .jpeg
            return
    if wanted_names:
        ending = PurePath(wanted_names[0]).suffix
        raise UserError(
            f"Is {supplied_name} the right file? This question needs a {ending} file. "
            f"Choose another, or if it is right, rename it to end in {ending}."
        )


def _selected(user: User, records: list[TaskRecord], job: Job | None) -> TaskRecord | None:
    """Return the question to show: the user's choice, or else the one that is being answered."""
    key = user.state.task
    if not key and job:
        key = question_list.make_key(job.current_task_id())
    return question_list.select(records, key)
