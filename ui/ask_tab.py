"""The tab for the user's own question."""

import shutil
from pathlib import Path
from typing import Any

import gradio as gr

from agent.task import Question
from harness import launch
from settings import UserError
from ui import views
from ui.access import User
from ui.context import PageContext, run_settings, skip_unchanged
from ui.jobs import Job


def draw(context: PageContext, timer: gr.Timer) -> None:
    question = gr.Textbox(label="Your question", lines=3, placeholder="Say what form the answer should take.")
    files = gr.File(label="Attachments (optional)", file_count="multiple", height=130, elem_id="attachments")
    with gr.Row():
        go = gr.Button("Ask", variant="primary")
        stop = gr.Button("Stop asking", variant="stop", interactive=False)
    shown, last_sent = gr.HTML(padding=False, elem_id="asked"), gr.State({})

    def ask(user: User, text: str, paths: list[str] | None, *options: Any) -> None:
        settings, attached = run_settings(user, options), tuple(map(Path, paths or ()))
        Question(text or "", attached).check(settings)
        job, last = Job(user, launch.new_folder(settings)), context.jobs.latest(user, "ask")

        def do(job: Job) -> None:
            launch.run_question(text, attached, job.folder, settings, job, job.stop)

        if last and not last.running and not user.trusted:  # a visitor has no other way to free its room
            shutil.rmtree(last.folder.path, ignore_errors=True)
        if context.jobs.start("ask", job, do) is not job:
            raise UserError("Your last question is still being answered. Wait for it, or stop it.")

    def stop_asking(user: User) -> None:
        if job := context.jobs.latest(user, "ask"):
            job.stop.set()

    def refresh_answer(user: User, last_sent: dict[int, int]) -> Any:
        if not (job := context.jobs.latest(user, "ask")):
            return gr.skip()
        state = views.render("note", text=job.notice or ("Working…" if job.running else ""))
        problem = views.render("note", text=job.problem, kind="problem")
        steps = views.steps(job.folder, job.only_task_id, job)
        return skip_unchanged(last_sent, [state + problem + steps, gr.update(interactive=job.running)])

    (asked,) = context.on([go.click], ask, [question, files, *context.option_fields])
    context.on([stop.click], stop_asking)
    context.on([timer.tick, asked.then], refresh_answer, [last_sent], [shown, stop], signed_out=gr.skip)
