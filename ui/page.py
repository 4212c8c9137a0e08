"""Builds the page and serves it, on one's own machine or on a Space. wiring.py says how its parts work."""

import os
from collections.abc import Sequence

import gradio as gr
from starlette.middleware import Middleware

from harness.integrations.backup import Backup
from harness.own_site import OwnSite
from settings import Settings, UserError
from ui import ask_api, submit_panel
from ui.ask_tab import AskTab
from ui.asking import Asker
from ui.card.gathering import Gatherer
from ui.clicks import Click
from ui.disk_quota import UPLOAD_LIFE_SECONDS
from ui.jobs import JobManager
from ui.key_checks import KeyChecks
from ui.routes import PrivateRoutes
from ui.run_tab import RunTab
from ui.runs_tab import RunsTab
from ui.setup_panel import SetupPanel
from ui.shutdown import saved_on_exit
from ui.site_guard import SiteGuard, in_hosted_notebook
from ui.tab_bar import TabBar
from ui.tab_guard import TabGuard
from ui.templating import read_asset, render
from ui.users import User, Users
from ui.wiring import Wiring

MAX_UPLOAD_MB = 200


def build(users: Users, jobs: JobManager, backup: Backup | None = None) -> gr.Blocks:
    """Return the whole page: the header and the three tabs."""
    page: gr.Blocks = gr.Blocks(
        title="gaia-agent",
        analytics_enabled=False,
        delete_cache=(UPLOAD_LIFE_SECONDS, UPLOAD_LIFE_SECONDS),  # how often, and at what age
    )

    def draw_messages(user: User) -> str:
        message = user.state.standing_refusal()
        if not (backup and user.trusted):
            return render("messages", message=message)
        return render("messages", message=message, backup=backup)

    with page:
        wiring = Wiring(users, jobs)
        wiring.add_actions(dismiss, upload_failed)
        wiring.add_actions(submit_panel.preview, submit_panel.close_preview, submit_panel.send)
        with gr.Row(elem_id="header"):
            gr.HTML(render("header"), apply_default_css=False)
            if users.on_space:  # anywhere else, Gradio's login is a mock that fails without a token
                gr.LoginButton(icon=None, size="md", scale=0, min_width=260)  # an icon needs the file route
        wiring.add_screen("messages", draw_messages, tab=None)

        checks = KeyChecks()
        gatherer = Gatherer(jobs, checks, backup)
        setup = SetupPanel(wiring, checks, gatherer)
        asker = Asker(jobs)
        tab_bar = TabBar(wiring)
        with tab_bar.tabs:
            with gr.Tab("Run", id="run"):
                RunTab(wiring, setup, gatherer).lay_out()
            with gr.Tab("Ask", id="ask"):
                AskTab(wiring, asker).lay_out()
            with gr.Tab("Runs", id="runs"):
                RunsTab(wiring, tab_bar).lay_out()
        setup.connect(page)
        tab_bar.connect(page)
        wiring.connect(tab_bar.shown)
        if not users.on_space:
            ask_api.add_endpoint(users, jobs, asker)
    page.queue(default_concurrency_limit=16, max_size=1000)  # on ZeroGPU the default is one waiting event
    return page


def dismiss(user: User, _: Click) -> None:
    """The action that closes a message. It has nothing to do, since every click clears the last one."""


def upload_failed(user: User, _: Click) -> None:
    """The action that screen.js calls if the server has refused a file."""
    raise UserError(f"The upload failed. A file can have {MAX_UPLOAD_MB} MB, if there is room for it here.")


def launch(
    settings: Settings,
    host: str | None = None,
    port: int | None = None,
    open_browser: bool = False,
    allowed_hosts: Sequence[str] = (),
) -> None:
    """Serve the page until the process is interrupted. It also answers to the names in `allowed_hosts`."""
    users = Users(settings)
    jobs = JobManager()
    in_notebook = in_hosted_notebook()
    if users.on_space:
        guard = Middleware(TabGuard)
        head = read_asset("tab_guard.html")
    else:
        guard = Middleware(SiteGuard, _own_site(host, allowed_hosts), in_notebook)
        head = None
    middleware = [guard, Middleware(PrivateRoutes, users, jobs.quota)]

    backup = None
    if settings.runs_dataset:
        backup = Backup(settings, users.trusted_folders())
        backup.start()
    _satisfy_zerogpu()
    try:
        with saved_on_exit(jobs, backup):
            page = build(users, jobs, backup)
            page.launch(
                server_name=host,
                server_port=port,
                inbrowser=open_browser,
                inline=in_notebook,  # a notebook on one's own machine would get a frame that is refused
                theme=_theme(),
                css=read_asset("style.css") + read_asset("ask.css"),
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


def _theme() -> gr.Theme:
    return gr.themes.Default(
        primary_hue="indigo",
        neutral_hue="slate",
        font=["system-ui", "sans-serif"],
        font_mono=["ui-monospace", "monospace"],
    )


def _own_site(host: str | None, allowed_hosts: Sequence[str]) -> OwnSite:
    """Return the page's names. Gradio's variables for its address, and for a proxy's, count too."""
    host = host or os.environ.get("GRADIO_SERVER_NAME") or "127.0.0.1"
    proxy_address = os.environ.get("GRADIO_ROOT_PATH", "")
    return OwnSite.listening_on(host, [*allowed_hosts, proxy_address])


def _satisfy_zerogpu() -> None:
    """Declare a GPU function that is never called, since ZeroGPU stops an app that has none."""
    if os.environ.get("SPACES_ZERO_GPU"):
        import spaces

        spaces.GPU(_satisfy_zerogpu)
