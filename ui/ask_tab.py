"""The “Ask your own” tab: answer one question that the user types."""

import shutil
from pathlib import Path
from typing import Any

import gradio as gr

from agent.task import Question
from harness import launch
from settings import UserError
from ui import views
from ui.access import Choices, User
from ui.context import PageContext, skip_unchanged
from ui.jobs import Job


def draw(context: PageContext, timer: gr.Timer) -> None:
    """Draw the tab and connect its buttons. `timer` refreshes the answer."""
    question = gr.Textbox(label="Your question", lines=3, placeholder="Say what form the answer should take.")
    files = gr.File(label="Attachments (optional)", file_count="multiple", height=130, elem_id="attachments")
    with gr.Row():
        ask_button = gr.Button("Ask", variant="primary")
        stop = gr.Button("Stop asking", variant="stop", interactive=False)
    shown, last_sent = gr.HTML(padding=False, elem_id="asked"), gr.State({})

    def ask(user: User, text: str, paths: list[str] | None, *options: Any) -> None:
        settings, attached = user.settings_for(Choices(*options)), tuple(map(Path, paths or ()))
        Question(text or "", attached).check(settings)
        job, last = Job(user, launch.new_folder(settings)), context.jobs.latest(user, "ask")

        def answer(job: Job) -> None:
            launch.run_question(text, attached, job.folder, settings, job, job.stop)

        if last and not last.running and not user.trusted:  # a visitor has no other way to delete it
            shutil.rmtree(last.folder.path, ignore_errors=True)
        if context.jobs.start("ask", job, answer) is not job:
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

    (asked,) = context.on([ask_button.click], ask, [question, files, *context.option_fields])
    context.on([stop.click], stop_asking)
    context.on([timer.tick, asked.then], refresh_answer, [last_sent], [shown, stop], signed_out=gr.skip)
