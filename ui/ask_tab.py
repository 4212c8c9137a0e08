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
from ui.background import Work
from ui.desk import Desk, changed, run_settings


def draw(desk: Desk, timer: gr.Timer) -> None:
    question = gr.Textbox(label="Your question", lines=3, placeholder="Say what form the answer should take.")
    files = gr.File(label="Attachments (optional)", file_count="multiple", height=130, elem_id="attachments")
    with gr.Row():
        go = gr.Button("Ask", variant="primary")
        stop = gr.Button("Stop asking", variant="stop", interactive=False)
    shown, seen = gr.HTML(padding=False, elem_id="asked"), gr.State({})

    def ask(user: User, text: str, paths: list[str] | None, *options: Any) -> None:
        settings, attached = run_settings(user, options), tuple(map(Path, paths or ()))
        Question(text or "", attached).check(settings)
        work, last = Work(user, launch.new_folder(settings)), desk.background.latest(user, "ask")

        def do(work: Work) -> None:
            launch.run_question(text, attached, work.folder, settings, work, work.stop)

        if last and not last.running and not user.trusted:  # a visitor has no other way to free its room
            shutil.rmtree(last.folder.path, ignore_errors=True)
        if desk.background.start("ask", work, do) is not work:
            raise UserError("Your last question is still being answered. Wait for it, or stop it.")

    def stop_asking(user: User) -> None:
        if work := desk.background.latest(user, "ask"):
            work.stop.set()

    def refresh_answer(user: User, seen: dict[int, int]) -> Any:
        if not (work := desk.background.latest(user, "ask")):
            return gr.skip()
        state = views.html("note", text=work.notice or ("Working…" if work.running else ""))
        problem = views.html("note", text=work.problem, kind="problem")
        steps = views.steps(work.folder, work.lone_task, work)
        return changed(seen, [state + problem + steps, gr.update(interactive=work.running)])

    (asked,) = desk.on([go.click], ask, [question, files, *desk.options])
    desk.on([stop.click], stop_asking)
    desk.on([timer.tick, asked.then], refresh_answer, [seen], [shown, stop], anonymous=gr.skip)
