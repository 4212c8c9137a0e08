"""What the tabs share: the signed-in user behind each event, background job, and the options."""

import functools
import html
from collections.abc import Callable, Sequence
from typing import Any

import gradio as gr

from agent.models import catalogue
from harness import submission
from settings import Settings, UserError
from ui.access import Access, Choices, User
from ui.jobs import JobManager

_FREE_KEYS = (
    "Free from [Google](https://aistudio.google.com/apikey) or [Groq](https://console.groq.com/keys). "
    "Not stored: paste it again after a reload."
)
Handler = Callable[..., Any]


class PageContext:
    def __init__(self, settings: Settings) -> None:
        self.access, self.jobs = Access(settings), JobManager()
        self.option_fields: list[Any] = []
        """The components whose values make a `Choices`."""
        self.submitter_fields: list[Any] = []
        """The name and the code link to submit under. On a Space the login decides instead."""
        self.submit_events: list[Any] = []
        """The events that send a confirmed submission."""

    def on(
        self,
        triggers: Sequence[Any],
        handler: Handler,
        inputs: Sequence[Any] = (),
        outputs: Sequence[Any] = (),
        signed_out: Callable[[], Any] | None = None,
        **options: Any,
    ) -> list[Any]:
        """Wire `handler(user, *inputs)`. Without a login it does not run: `signed_out`, or an error, does."""

        def call(name: str | None, token: str | None, values: Sequence[Any]) -> Any:
            if signed_out and self.access.on_space and not name:
                return signed_out()
            try:
                return handler(self.access.user(name, token), *values)
            except (UserError, OSError) as error:
                raise gr.Error(html.escape(str(error)), print_exception=False) from None

        def signed_in(profile: gr.OAuthProfile | None, token: gr.OAuthToken | None, *values: Any) -> Any:
            return call(profile.username if profile else None, token.token if token else None, values)

        def local(*values: Any) -> Any:
            return call(None, None, values)

        function = signed_in if self.access.on_space else local
        options = {"api_visibility": "undocumented", "show_progress": "hidden", **options}
        name = handler.__name__.lstrip("_")
        return [trigger(function, [*inputs], [*outputs], api_name=name, **options) for trigger in triggers]

    def draw_options(self) -> None:
        """The key comes first and is never folded away: it is what most users lack."""
        settings, local = self.access.settings, not self.access.on_space
        with gr.Row():
            key = gr.Textbox(label="API key", info=_FREE_KEYS, type="password", scale=2, min_width=260)
            hosted = [name for name, row in catalogue.providers().items() if not row.local]
            provider = gr.Dropdown(
                [("automatic", ""), *hosted], value="", label="Provider", info="Whose key it is."
            )
        with gr.Row(visible=local):
            field = functools.partial(gr.Textbox, max_lines=1, min_width=220)
            link = submission.code_link(settings)
            self.submitter_fields = [
                field(settings.hf_username if local else "", label="Hugging Face username"),
                field(link, label="Link to your code", placeholder="https://… (needed to submit)", scale=2),
            ]
        with gr.Accordion("Model and options", open=False), gr.Row():
            model = gr.Textbox(label="Model", placeholder="The best one offered")
            depth = gr.Dropdown(["minimal", "standard", "full"], value=settings.pipeline_depth, label="Depth")
            at_once = gr.Number(
                0, label="Questions at once (0: automatic)", minimum=0, maximum=32, precision=0
            )
        self.option_fields = [provider, key, model, depth, at_once]


def run_settings(user: User, options: Sequence[Any]) -> Settings:
    return user.settings_for(Choices(*options))


def only_embedded(settings: Settings) -> bool:
    return catalogue.chosen_providers(settings)[0].id == "embedded"


def skip_unchanged(last_sent: dict[int, int], values: Sequence[Any]) -> list[Any]:
    """Skip what this page already shows, so that polling keeps its scroll position and open details."""
    fresh = []
    for index, value in enumerate(values):
        mark = hash(repr(value))
        fresh.append(gr.skip() if last_sent.get(index) == mark else value)
        last_sent[index] = mark
    return fresh
