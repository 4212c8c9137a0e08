"""The main tab: run a set of questions, watch them, and submit."""

import functools
from pathlib import Path
from typing import Any

import gradio as gr

from harness import launch, status, submission
from harness.run_folder import RunFolder
from harness.selection import Selection
from settings import UserError
from ui import submit_panel, views
from ui.access import User
from ui.context import PageContext, only_embedded, run_settings, skip_unchanged
from ui.jobs import Job

_SHOW_STEPS = "() => { document.getElementById('steps').scrollIntoView({behavior: 'smooth'}) }"
_SOURCES = {"course": "The course's questions", "practice": "Practice (offline, no certificate)"}


class RunTab:
    def __init__(self, context: PageContext, page: gr.Blocks, timer: gr.Timer) -> None:
        self._context = context
        with gr.Row(equal_height=True):
            choices = [(label, name) for name, label in _SOURCES.items()]
            self.source = source = gr.Radio(
                choices, value="course", label="Questions", scale=3, min_width=260
            )
            limit = gr.Number(0, label="Only the first (0: all)", minimum=0, precision=0)
        with gr.Row():
            button = functools.partial(gr.Button, min_width=130)
            both, run, submit = button("Run and submit", variant="primary"), button("Run"), button("Submit")
            random, stop = button("Random question"), button("Stop", variant="stop", interactive=False)
        self.progress = progress = gr.HTML(padding=False, elem_id="progress")
        practice = gr.Button("Use the practice questions instead", visible=False)
        close_preview_on = submit_panel.draw(context, submit, source, _folder)
        table = gr.Dataframe(
            headers=views.COLUMNS,
            type="array",
            interactive=False,
            wrap=True,
            column_widths=["120px", "130px", "420px", "95px", "90px", "170px"],
            elem_id="questions",
            buttons=[],
        )
        with gr.Row():
            retry, fresh = gr.Button("Retry failed rows", size="sm"), gr.Button("Start over", size="sm")
        steps = gr.HTML(padding=False, elem_id="steps")
        with gr.Row(visible=False) as row_actions:
            rerun, supply = gr.Button("Rerun this row"), gr.UploadButton("Supply its file and rerun")
        selected, last_sent = gr.State(""), gr.State({})
        auto_practice = gr.State(
            False
        )  # the page chose practice for want of a key, and the user has not chosen

        given = [source, limit, *context.submitter_fields, *context.option_fields]
        acted = [
            *context.on([run.click], self._run, given),
            *context.on([both.click], self._run_and_submit, given),
            *context.on([retry.click], self._retry_failed, given),
            *context.on([random.click], self._random_question, given, [selected]),
            *context.on([rerun.click], self._rerun_row, [selected, gr.State(None), *given]),
            *context.on([supply.upload], self._rerun_row, [selected, supply, *given]),
            *context.on([stop.click], self._stop),
            *context.on([fresh.click], self._start_over, [source]),
            *context.on([page.load], self._reopen, (), [source, limit, auto_practice], signed_out=gr.skip),
            table.select(_task_of, None, selected, api_visibility="private", show_progress="hidden"),
        ]
        close_preview_on([button.click for button in (run, both, retry, random, rerun, fresh)])
        table.select(None, js=_SHOW_STEPS)
        source.input(None, None, limit, js="() => 0")  # or a practice limit would cut the course short
        source.input(lambda: False, None, auto_practice, api_visibility="private")
        _, key, *_ = context.option_fields
        context.on(
            [key.change], _leave_practice, [auto_practice], [source, limit, auto_practice], signed_out=gr.skip
        )
        practice.click(lambda: "practice", None, source, api_visibility="private")
        outputs = [progress, table, steps, row_actions, stop, practice]
        triggers = [timer.tick, source.change, *(action.then for action in acted)]
        context.on(triggers, self._refresh, [source, selected, last_sent], outputs, signed_out=gr.skip)

    def _run(self, user: User, *given: Any) -> None:
        self._start(user, given)

    def _run_and_submit(self, user: User, *given: Any) -> None:
        self._start(user, given, then_submit=True)

    def _retry_failed(self, user: User, *given: Any) -> None:
        self._start(user, given, Selection(failed_only=True))

    def _random_question(self, user: User, *given: Any) -> str:
        self._start(user, given, Selection(random=True))
        return ""

    def _rerun_row(self, user: User, task_id: str, file: str | None, *given: Any) -> None:
        if not task_id:
            raise UserError("Select a row first.")
        supplied = {task_id: Path(file)} if file else {}
        if not self._start(user, given, Selection(only=(task_id,), supplied=supplied)):
            raise UserError("Wait for the run to end, or stop it, and then rerun the row.")

    def _start(
        self,
        user: User,
        given: tuple[Any, ...],
        selection: Selection | None = None,
        then_submit: bool = False,
    ) -> bool:
        """False if the user's earlier run is still going, which is then shown."""
        source, limit, username, agent_code, *options = given
        folder, settings = _folder(user, source), run_settings(user, options)
        chosen = selection or Selection(limit=int(limit) if limit else None)
        names = submit_panel.identity(user, username, agent_code)
        if then_submit and source == "course" and only_embedded(settings):
            raise UserError(
                "The embedded model cannot pass the course. Paste a key, or press Run and then Submit."
            )
        if then_submit:
            submission.identity(source, *names)  # better to hear of a missing name now than after the run

        def do(job: Job) -> str | None:
            paused = launch.run_source(source, folder, settings, chosen, job, job.stop)
            if then_submit and not paused and not job.stop.is_set():
                job.result = submission.send(folder, submission.prepare(folder, *names), settings)
            return paused

        job = Job(user, folder, source, int(limit or 0))
        going = self._context.jobs.start("run", job, do)
        if going is not job:
            gr.Info(f"Your {going.source} run is still going.")
        return going is job

    def _stop(self, user: User) -> None:
        if job := self._context.jobs.latest(user, "run"):
            job.stop.set()

    def _start_over(self, user: User, source: str) -> None:
        if aside := _folder(user, source).set_aside():
            gr.Info(f"The earlier run is kept under Runs, as {aside.name}.")
        self._context.jobs.forget(user, _folder(user, source))

    def _reopen(self, user: User) -> Any:
        job = self._context.jobs.latest(user, "run")
        if job:
            return job.source, job.limit, False
        # A CPU takes minutes for some questions.
        return ("practice", 3, True) if only_embedded(user.settings) else gr.skip()

    def _refresh(self, user: User, source: str, selected: str, last_sent: dict[int, int]) -> list[Any]:
        folder, latest = _folder(user, source), self._context.jobs.latest(user, "run")
        job = latest if latest and latest.source == source else None
        running = bool(latest and latest.running)
        shown = selected or (job.only_task_id if job else "")
        steps = views.steps(folder, shown, job)
        hint = views.render("hint", text="Select a row to see its steps.") if folder.exists() else ""
        return skip_unchanged(
            last_sent,
            [
                _progress(folder, job),
                views.table(folder, job),
                steps or hint,
                gr.update(visible=bool(selected and steps)),
                gr.update(interactive=running),
                gr.update(visible=bool(job and job.course_is_down)),
            ],
        )


def _folder(user: User, source: str) -> RunFolder:
    if source not in _SOURCES:
        raise UserError("Choose the course's questions or the practice ones.")
    return launch.default_folder(source, user.settings)


def _leave_practice(user: User, auto_practice: bool) -> Any:
    return ("course", 0, False) if auto_practice else gr.skip()


def _task_of(event: gr.SelectData) -> str:
    return str(event.row_value[-1]) if event.row_value else ""


def _progress(folder: RunFolder, job: Job | None) -> str:
    tasks, rows = folder.tasks(), folder.rows()
    answered = sum(bool(row.prediction) for row in rows.values())
    headline = status.of_run(folder) if tasks else ""
    if job and job.running:
        headline = ("Stopping… " if job.stop.is_set() else "Running… ") + headline
    elif job and job.problem and answered < len(tasks):
        headline = f"Paused. {headline} Run resumes it."
    elif tasks and answered < len(tasks):
        stopped = "Stopped. " if job and job.stop.is_set() else ""
        headline = f"{stopped}{headline} Press Run for the rest."
    return views.render(
        "progress",
        headline=headline,
        done=answered,
        total=len(tasks),
        notice=job.notice if job else "",
        problem=job.problem if job else "",
        result=job.result if job else "",
        passed=bool(job and job.result and views.passed(folder.submissions()[-1:])),
        download=folder.path.name if tasks else "",
    )
