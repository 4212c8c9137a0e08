"""Builds the page and serves it, on one's own machine or on a Space. context.py says how its parts work."""

import os
from collections.abc import Sequence
from typing import Any

import gradio as gr
from starlette.middleware import Middleware

from harness.integrations.backup import Backup
from harness.own_site import OwnSite
from settings import Settings, UserError
from ui import submit_panel
from ui.access import Access, User
from ui.ask_tab import AskTab
from ui.context import HERE, Click, PageContext, render
from ui.jobs import JobManager
from ui.quota import UPLOAD_LIFE_SECONDS
from ui.routes import PrivateRoutes
from ui.run_tab import RunTab
from ui.runs_tab import RunsTab
from ui.setup import Setup
from ui.shutdown import saved_on_exit
from ui.site_guard import SiteGuard, in_hosted_notebook
from ui.tab_guard import TabGuard

MAX_UPLOAD_MB = 200


def build(access: Access, jobs: JobManager, backup: Backup | None = None) -> gr.Blocks:
    """Return the whole page: the header and the three tabs."""
    cache_lifetime = (UPLOAD_LIFE_SECONDS, UPLOAD_LIFE_SECONDS)
    page: gr.Blocks = gr.Blocks(title="gaia-agent", analytics_enabled=False, delete_cache=cache_lifetime)

    def messages(user: User) -> str:
        problem = notice = ""
        if backup and user.trusted:
            problem = backup.problem
            notice = backup.notice
        return render("messages", message=user.state.message, backup_problem=problem, backup_notice=notice)

    with page:
        context = PageContext(access, jobs)
        context.add_actions(submit_panel.preview, submit_panel.close_preview, submit_panel.send)
        context.add_actions(dismiss, upload_failed)
        with gr.Row(elem_id="header"):
            gr.HTML(render("header"), apply_default_css=False)
            if access.on_space:  # anywhere else, Gradio's login is a mock that fails without a token
                gr.LoginButton(icon=None, size="md", scale=0, min_width=260)  # an icon needs the file route
        context.screen("messages", "", messages)
        with gr.Tabs() as tabs:
            with gr.Tab("Run", id="run"):
                RunTab(context, setup := Setup(context)).draw()
            with gr.Tab("Ask", id="ask"):
                AskTab(context).draw()
            with gr.Tab("Runs", id="runs"):
                RunsTab(context).draw()
        setup.connect(page)
        context.connect(_follow_tabs(context, page, tabs))
    page.queue(default_concurrency_limit=16, max_size=1000)  # on ZeroGPU the default is one waiting event
    return page


def launch(
    settings: Settings,
    host: str | None = None,
    port: int | None = None,
    open_browser: bool = False,
    allowed_hosts: Sequence[str] = (),
) -> None:
    """Serve the page until the process is interrupted. It also answers to the names in `allowed_hosts`."""
    access = Access(settings)
    jobs = JobManager()
    in_notebook = in_hosted_notebook()
    if access.on_space:
        guard = Middleware(TabGuard)
        head = (HERE / "tab_guard.html").read_text(encoding="utf-8")
    else:
        guard = Middleware(SiteGuard, _own_site(host, allowed_hosts), in_notebook)
        head = None
    middleware = [guard, Middleware(PrivateRoutes, access, jobs.quota)]
    backup = None
    if settings.runs_dataset:
        folders = map(access.folder_of, access.trusted_names()) if access.on_space else [settings.runs_dir]
        backup = Backup(settings, list(folders))
        backup.start()
    _satisfy_zerogpu()
    fonts: dict[str, Any] = {"font": ["system-ui", "sans-serif"], "font_mono": ["ui-monospace", "monospace"]}
    try:
        with saved_on_exit(jobs, backup):
            build(access, jobs, backup).launch(
                server_name=host,
                server_port=port,
                inbrowser=open_browser,
                inline=in_notebook,  # a notebook on one's own machine would get a frame that is refused
                theme=gr.themes.Default(primary_hue="indigo", neutral_hue="slate", **fonts),
                css=(HERE / "style.css").read_text(encoding="utf-8"),
                head=head,
                footer_links=[],
                run_history=False,
                ssr_mode=False,
                mcp_server=False,
                enable_monitoring=False,
                max_file_size=f"{MAX_UPLOAD_MB}mb",
                app_kwargs={"middleware": middleware},
            )
    except OSError:
        raise UserError("The page's port is taken or not allowed. Choose another with --port.") from None


def dismiss(user: User, _: Click) -> None:
    """Do nothing more: every click clears the last message."""


def upload_failed(user: User, _: Click) -> None:
    raise UserError(f"The upload failed. A file can have {MAX_UPLOAD_MB} MB, if there is room for it here.")


def _own_site(host: str | None, allowed_hosts: Sequence[str]) -> OwnSite:
    """Return the page's names. Gradio's variables for its address, and for a proxy's, count too."""
    host = host or os.environ.get("GRADIO_SERVER_NAME") or "127.0.0.1"
    return OwnSite.listening_on(host, [*allowed_hosts, os.environ.get("GRADIO_ROOT_PATH", "")])


def _follow_tabs(context: PageContext, page: gr.Blocks, tabs: gr.Tabs) -> gr.State:
    """Return a State with the name of the tab that is shown. A reload opens the same tab."""
    shown = gr.State("run")
    context.settable |= {"tabs": tabs, "tab": shown}

    def switch_tab(user: User | None, event: gr.EventData) -> dict[Any, Any]:
        name = str(event.value).lower()
        if user:
            user.state.tab, user.state.message = name, ""
            context.access.states.save(user.settings.runs_dir)
        return {shown: name}

    def reopen_tab(user: User | None, _: object) -> dict[Any, Any]:
        name = user.state.tab if user else "run"
        return {} if name == "run" else {tabs: gr.update(selected=name), shown: name}

    context.on([tabs.select], switch_tab, (), [shown])
    context.on([page.load], reopen_tab, (), [tabs, shown])
    return shown


def _satisfy_zerogpu() -> None:
    """Declare a GPU function that is never called, since ZeroGPU stops an app that has none."""
    if os.environ.get("SPACES_ZERO_GPU"):
        import spaces

        spaces.GPU(_satisfy_zerogpu)
