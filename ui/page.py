"""Puts the page together and serves it, on one's own machine or on a Space."""

import os
from pathlib import Path

import gradio as gr
from starlette.middleware import Middleware

from settings import Settings, UserError
from ui import ask_tab, readiness, runs_tab
from ui.context import PageContext
from ui.quota import UPLOAD_LIFE_SECONDS
from ui.routes import PrivateRoutes
from ui.run_tab import RunTab
from ui.tab_guard import TabGuard

MAX_UPLOAD = "200mb"


def build(context: PageContext) -> gr.Blocks:
    local = not context.access.on_space
    sweep = (UPLOAD_LIFE_SECONDS, UPLOAD_LIFE_SECONDS)
    page: gr.Blocks = gr.Blocks(title="gaia-agent", analytics_enabled=False, delete_cache=sweep)
    with page:
        gr.Markdown(
            "# gaia-agent\nAnswers the Hugging Face Agents Course's GAIA questions, and submits them."
        )
        if not local:  # anywhere else, Gradio's login is a mock that fails without a token
            gr.LoginButton(icon=None)  # its icon would come from the file route, which is shut
        ready = gr.HTML(padding=False, elem_id="readiness")
        context.draw_options()
        if local:
            _remember(page, context.submitter_fields)
        timer = gr.Timer(1)
        with gr.Tab("Run and score"):
            run_tab = RunTab(context, page, timer)
        with gr.Tab("Ask your own"):
            ask_tab.draw(context, timer)
        with gr.Tab("Runs") as tab:
            runs_tab.draw(context, tab)
        with gr.Tab("Check set-up"):
            check = gr.Button("Check keys, models, search and the course")
            found = gr.HTML(padding=False, elem_id="doctor", min_height=60)
            context.on(
                [check.click], readiness.full_check, context.option_fields, [found], show_progress="full"
            )
        readiness.Readiness(context).connect(ready, page, run_tab)
    page.queue(default_concurrency_limit=16, max_size=1000)  # on ZeroGPU the default is one waiting event
    return page


def launch(
    settings: Settings, host: str | None = None, port: int | None = None, open_browser: bool = False
) -> None:
    """Serve until interrupted."""
    context = PageContext(settings)
    middleware, head = [Middleware(PrivateRoutes, context.access, context.jobs.quota)], None
    if context.access.on_space:
        middleware.insert(0, Middleware(TabGuard))
        head = Path(__file__).with_name("tab_guard.html").read_text(encoding="utf-8")
    _satisfy_zerogpu()
    try:
        build(context).launch(
            server_name=host,
            server_port=port,
            inbrowser=open_browser,
            theme=gr.themes.Default(
                font=["system-ui", "sans-serif"], font_mono=["ui-monospace", "monospace"]
            ),
            css=Path(__file__).with_name("style.css").read_text(encoding="utf-8"),
            head=head,
            footer_links=["settings"],
            run_history=False,
            ssr_mode=False,
            mcp_server=False,
            enable_monitoring=False,
            max_file_size=MAX_UPLOAD,
            app_kwargs={"middleware": middleware},
        )
    except OSError:
        raise UserError("The page's port is taken or not allowed. Choose another with --port.") from None
    finally:
        context.jobs.stop_all()


def _remember(page: gr.Blocks, fields: list[gr.Textbox]) -> None:
    """Keep what was typed across reloads, in the browser. This is not for keys."""
    for number, field in enumerate(fields):
        field.change(
            None, field, js=f"(text) => {{ if (text) localStorage.setItem('gaia-agent-{number}', text) }}"
        )
        page.load(
            None, field, field, js=f"(text) => text || localStorage.getItem('gaia-agent-{number}') || ''"
        )


def _satisfy_zerogpu() -> None:
    """ZeroGPU, the hardware of free Spaces, stops an app that declares no GPU function. None is called."""
    if os.environ.get("SPACES_ZERO_GPU"):
        import spaces

        spaces.GPU(_satisfy_zerogpu)
