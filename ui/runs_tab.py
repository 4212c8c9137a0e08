"""The tab for earlier runs: their reports and traces, alone or side by side, and moving them about."""

import shutil
from pathlib import Path
from typing import Any

import gradio as gr

from harness import archive, reports
from harness.reports import compare
from harness.run_folder import RunFolder
from settings import UserError
from ui import submit_panel, views
from ui.access import User
from ui.context import PageContext


def find_run(user: User, name: str) -> RunFolder:
    """Looked up among the user's own runs, so that a name can never be a path."""
    if folder := archive.runs_in(user.settings.runs_dir).get(name):
        return folder
    raise UserError("Choose one of your runs first.")


def draw(context: PageContext, tab: gr.Tab) -> None:
    # Each user has other choices, and `find_run` checks them, so Gradio need not.
    options: dict[str, Any] = {"allow_custom_value": True, "interactive": True}
    with gr.Row():
        run, other = gr.Dropdown(label="Run", **options), gr.Dropdown(label="Compare with", **options)
    with gr.Row():
        submit = gr.Button("Submit this run", size="sm")
        resume = gr.Button("Continue this run", size="sm")
        upload = gr.UploadButton("Upload a run (.zip)", file_types=[".zip"], size="sm")
        delete = gr.Button("Delete this run", size="sm")
    submit_panel.draw(context, submit, run, find_run)
    difference = gr.HTML(padding=False, elem_id="difference")
    with gr.Row(elem_classes="sides"):
        reports = [gr.HTML(padding=False, elem_id=f"report-{side}") for side in "ab"]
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
        current = archive.make_current(find_run(user, name))
        context.jobs.forget(user, current)
        name = current.path.name
        gr.Info(f"This is now your {name} run, under “Run and score”. Any earlier one is kept here.")
        return list_runs(user, name)

    def delete_run(user: User, name: str, sure: bool) -> list[Any]:
        folder = find_run(user, name)
        if sure and (aside := folder.set_aside()):  # which a run that is going refuses
            shutil.rmtree(aside)
            context.jobs.forget(user, folder)
        return list_runs(user, name)

    def show_runs(user: User, *names: str) -> list[Any]:
        if not names[0]:
            none = views.render("note", text="You have no runs yet.")
            return [none, "", _side(None), gr.update(choices=[], value=None)]
        first, second, compared = find_run(user, names[0]), None, ""
        if names[1]:
            second = find_run(user, names[1])
            compared = views.render("plain", text=compare.as_text(compare.compare(first, second)))
        choices = [(f"{line[0]} · {line[2]}", line[-1]) for line in views.table(first)]
        tasks = gr.update(choices=choices, value=choices[0][1] if choices else None)
        return [compared, _summary(first), _side(_summary(second) if second else None), tasks]

    def show_traces(user: User, task_id: str, *names: str) -> list[Any]:
        return [_side(views.steps(find_run(user, name), task_id) if name else None) for name in names]

    sure = gr.Checkbox(visible=False)
    ask_first = "(name) => [name, !!name && confirm(`Delete the run ${name} for good?`)]"
    listed = [
        *context.on([tab.select], list_runs, [run], [run, other], signed_out=gr.skip),
        *context.on([resume.click], continue_run, [run], [run, other]),
        *context.on([upload.upload], upload_run, [upload], [run, other]),
        *context.on([delete.click], delete_run, [run, sure], [run, other], js=ask_first),
    ]
    triggers = [run.input, other.input, *(event.success for event in listed)]
    shown = context.on(triggers, show_runs, [run, other], [difference, *reports, task], signed_out=gr.skip)
    context.on(
        [task.input, *(event.success for event in shown)],
        show_traces,
        [task, run, other],
        traces,
        signed_out=gr.skip,
    )


def _summary(folder: RunFolder) -> str:
    summary = views.render("plain", text=reports.as_text(reports.summarize(folder)))
    return summary + views.render("link", name=folder.path.name) + reports.charts_html(folder)


def _side(content: str | None) -> Any:
    return gr.update(value=content or "", visible=content is not None)
