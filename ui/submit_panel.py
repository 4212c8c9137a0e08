"""Preview a submission, and send exactly that once the user confirms it."""

import functools
from collections.abc import Callable
from typing import Any

import gradio as gr

from harness import submission
from harness.run_folder import RunFolder
from settings import UserError
from ui import views
from ui.access import User
from ui.context import PageContext


def draw(
    context: PageContext, button: gr.Button, choice: Any, folder_of: Callable[[User, str], RunFolder]
) -> Callable[[list[Any]], object]:
    """Draw the preview that `button` opens, for the run that `folder_of(user, choice)` returns.

    Return a function that takes further events on which the preview should close.
    """
    pending = gr.State()
    preview = gr.HTML(padding=False)
    with gr.Row(visible=False) as buttons:
        confirm, cancel = gr.Button("Send these answers", variant="primary"), gr.Button("Cancel")
    outputs = [pending, preview, buttons]

    def preview_submission(user: User, chosen: str, *names: str) -> list[Any]:
        folder = folder_of(user, chosen)
        if not folder.exists():
            raise UserError("There is nothing to submit yet. Press Run first.")
        ready = submission.prepare(folder, *user.submitter(*names))
        shown = views.render("submission", ready=ready, heading="This will be sent:")
        return [(folder, ready), shown, gr.update(visible=True)]

    def send_submission(user: User, previewed: tuple[RunFolder, submission.Submission] | None) -> list[Any]:
        """Send the previewed answers. If they have changed since, preview them again instead."""
        if not previewed:
            raise UserError("Press Submit first, to see what will be sent.")
        folder, ready = previewed
        if (now := submission.prepare(folder, ready.username, ready.agent_code)) != ready:
            shown = views.render(
                "submission", ready=now, heading="The answers have changed. This will be sent:"
            )
            return [(folder, now), shown, gr.skip()]
        result = submission.send(folder, ready, user.settings)
        shown = views.render("score", text=result, passed=views.passed(folder.submissions()[-1:]))
        return [None, shown, gr.update(visible=False)]

    context.on([button.click], preview_submission, [choice, *context.submitter_fields], outputs)
    context.submit_events += context.on([confirm.click], send_submission, [pending], outputs)
    close_on = functools.partial(
        gr.on,
        fn=lambda: [None, "", gr.update(visible=False)],
        outputs=outputs,
        api_visibility="private",
        show_progress="hidden",
    )
    close_on([cancel.click, choice.change])
    return close_on
