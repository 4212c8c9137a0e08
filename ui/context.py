"""Hold what all parts of the page share, and connect Gradio events to their handlers."""

import html
from collections.abc import Callable, Sequence
from typing import Any

import gradio as gr

from agent.models import catalogue
from agent.my_agent import brings_a_model, with_agents_settings
from settings import Settings, UserError
from ui.access import Access
from ui.jobs import JobManager


class PageContext:
    """The logins, background jobs and input fields that every tab uses."""

    def __init__(self, settings: Settings) -> None:
        self.access, self.jobs = Access(settings), JobManager()
        self.option_fields: list[Any] = []  # their values, in order, make a `Choices`
        self.submitter_fields: list[Any] = []  # the username and the code link
        self.submit_events: list[Any] = []  # the events that send a confirmed submission

    def on(
        self,
        triggers: Sequence[Any],
        handler: Callable[..., Any],
        inputs: Sequence[Any] = (),
        outputs: Sequence[Any] = (),
        signed_out: Callable[[], Any] | None = None,
        **options: Any,
    ) -> list[Any]:
        """Call `handler(user, *inputs)` on each trigger, and return the Gradio events.

        On a Space with nobody signed in, call `signed_out` instead, or show an error if there is none.
        """

        # Gradio fills in the first two arguments from the login cookie, going by their types.
        def call(profile: gr.OAuthProfile | None, login: gr.OAuthToken | None, *values: Any) -> Any:
            name, token = profile.username if profile else None, login.token if login else None
            if signed_out and self.access.on_space and not name:
                return signed_out()
            try:
                return handler(self.access.user(name, token), *values)
            except (UserError, OSError) as error:
                raise gr.Error(html.escape(str(error)), print_exception=False) from None

        options = {"api_visibility": "undocumented", "show_progress": "hidden", **options}
        name = handler.__name__.lstrip("_")
        return [trigger(call, [*inputs], [*outputs], api_name=name, **options) for trigger in triggers]


def only_embedded(settings: Settings) -> bool:
    """Return whether the small embedded model is the only one available."""
    settings = with_agents_settings(settings)
    return not brings_a_model(settings) and catalogue.chosen_providers(settings)[0].id == "embedded"


def skip_unchanged(last_sent: dict[int, int], values: Sequence[Any]) -> list[Any]:
    """Replace the values that were sent last time with `gr.skip()`, so polling keeps the scroll position."""
    updates = []
    for index, value in enumerate(values):
        fingerprint = hash(repr(value))
        updates.append(gr.skip() if last_sent.get(index) == fingerprint else value)
        last_sent[index] = fingerprint
    return updates
