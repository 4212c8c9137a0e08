"""The “Runs” tab: view, compare, upload, continue and delete earlier runs."""

import shutil
from pathlib import Path
from typing import Any

import gradio as gr

from harness import archive, reports
from harness.reports import compare
from harness.run_folder import RunFolder
from ui import submit_panel, views
from ui.access import User
from ui.context import PageContext


def draw(context: PageContext, tab: gr.Tab) -> None:
    """Draw the tab and connect its controls. The list of runs is refreshed when `tab` is selected."""
    # Each user has other choices, and `find_run` checks them, so Gradio need not.
    options: dict[str, Any] = {"allow_custom_value": True, "interactive": True}
    with gr.Row():
        run, other = gr.Dropdown(label="Run", **options), gr.Dropdown(label="Compare with", **options)
    with gr.Row():
        submit = gr.Button("Submit this run", size="sm")
        resume = gr.Button("Continue this run", size="sm")
        upload = gr.UploadButton("Upload a run (.zip)", file_types=[".zip"], size="sm")
        delete = gr.Button("Delete this run", size="sm")
    submit_panel.draw(context, submit, run, User.find_run)
    difference = gr.HTML(padding=False, elem_id="difference")
    with gr.Row(elem_classes="sides"):
        summaries = [gr.HTML(padding=False, elem_id=f"report-{side}") for side in "ab"]
    task = gr.Dropdown(label="Trace of", **options)
    with gr.Row(elem_classes="sides"):
        traces = [gr.HTML(padding=False, elem_id=f"trace-{side}") for side in "ab"]

    def list_runs(user: User, chosen: str | None = None) -> list[Any]:
        names = list(archive.runs_in(user.settings.runs_dir))
        value = chosen if chosen in names else next(iter(names), None)
        return [gr.update(choices=names, value=value), gr.update(choices=[("nothing", ""), *names], value="")]

    def upload_run(user: User, file: str) -> list[Any]:
        folder = archive.unpack(Path(file), user.settings.runs_dir, context.jobs.admit(user))
        return list_runs(user, folder.path.name)

    def continue_run(user: User, name: str) -> list[Any]:
        current = archive.make_current(user.find_run(name))
        context.jobs.clear_messages(user, current)
        name = current.path.name
        gr.Info(f"This is now your {name} run, under “Run and score”. Any earlier one is kept here.")
        return list_runs(user, name)

    def delete_run(user: User, name: str, confirmed: bool) -> list[Any]:
        folder = user.find_run(name)
        if confirmed and (aside := folder.set_aside()):  # this raises if the run is still going
            shutil.rmtree(aside)
            context.jobs.clear_messages(user, folder)
        return list_runs(user, name)

    def show_runs(user: User, name: str, other_name: str) -> list[Any]:
        if not name:
            none = views.render("note", text="You have no runs yet.")
            return [none, "", _column(None), gr.update(choices=[], value=None)]
        first, second, compared = user.find_run(name), None, ""
        if other_name:
            second = user.find_run(other_name)
            compared = views.render("plain", text=compare.as_text(compare.compare(first, second)))
        choices = [(f"{line[0]} · {line[2]}", line[-1]) for line in views.table(first)]
        tasks = gr.update(choices=choices, value=choices[0][1] if choices else None)
        return [compared, _summary(first), _column(_summary(second) if second else None), tasks]

    def show_traces(user: User, task_id: str, *names: str) -> list[Any]:
        return [_column(views.steps(user.find_run(name), task_id) if name else None) for name in names]

    confirmed = gr.Checkbox(visible=False)
    confirm_js = "(name) => [name, !!name && confirm(`Delete the run ${name} for good?`)]"
    listed = [
        *context.on([tab.select], list_runs, [run], [run, other], signed_out=gr.skip),
        *context.on([resume.click], continue_run, [run], [run, other]),
        *context.on([upload.upload], upload_run, [upload], [run, other]),
        *context.on([delete.click], delete_run, [run, confirmed], [run, other], js=confirm_js),
    ]
    triggers = [run.input, other.input, *(event.success for event in listed)]
    shown = context.on(triggers, show_runs, [run, other], [difference, *summaries, task], signed_out=gr.skip)
    context.on(
        [task.input, *(event.success for event in shown)],
        show_traces,
        [task, run, other],
        traces,
        signed_out=gr.skip,
    )


def _summary(folder: RunFolder) -> str:
    """Return a run's report, download link and charts as HTML."""
    summary = views.render("plain", text=reports.as_text(reports.summarize(folder)))
    return summary + views.render("link", name=folder.path.name) + reports.charts_html(folder)


def _column(content: str | None) -> Any:
    """Return an update that fills one of the two columns, or hides it if `content` is None."""
    return gr.update(value=content or "", visible=content is not None)
