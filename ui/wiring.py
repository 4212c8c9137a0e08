"""Connects the page to the server. Each part of the page registers what it shows and what it does.

- A **screen** is a function from the user to HTML. It is drawn again each second and after each click, from
  the stored runs and the user's state alone. While nothing runs, one that is slow to draw rests for longer.
- An **action** is a function that a button in that HTML names, as in `<button data-do="stop">`. It gets the
  user and the Click. screen.js is the browser's half.
- A **field** is one of Gradio's inputs. Every click sends what all the fields hold.
"""

import functools
import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import gradio as gr

from settings import UserError
from ui.clicks import Click
from ui.jobs import UNEXPECTED_ERROR, Busy, JobManager
from ui.state import FieldHashes, Refusal
from ui.templating import read_asset, render
from ui.users import User, Users
from ui.wording import explain

_REFRESH_SECONDS = 1
_REST_PER_SECOND_OF_DRAWING = 100
_LONGEST_REST_SECONDS = 15

Updates = dict[Any, Any]
"""New values or properties for some Gradio components, by component."""
Action = Callable[[User, Click], Updates | None]


@dataclass(frozen=True)
class _Screen:
    component: gr.HTML
    tab: str | None
    draw: Callable[[User], str]
    signed_out: str


@dataclass(frozen=True)
class _Drawn:
    """What a browser tab last got of a screen."""

    html_hash: int
    last_event: int = 0
    rests_until: float = 0


class Wiring:
    """The fields, screens and actions of the page. Make it inside `gr.Blocks`, and call `connect` last."""

    def __init__(self, users: Users, jobs: JobManager) -> None:
        self.users = users
        self.jobs = jobs
        self.fields: dict[str, Any] = {}
        """The fields, by the names in Choices. The question box is `text`."""
        self._screens: list[_Screen] = []
        self._actions: dict[str, Action] = {}
        self._action_outputs: list[Any] = []

        # Each browser tab has its own value of a gr.State.
        self.field_hashes = gr.State({})
        self.refill_signal = gr.State(0)
        """Gets a new value whenever the browser tab's fields are behind the user's choices."""
        self._redraw_signal = gr.State(0)  # a new value has the screens drawn at once

    def add_screen(
        self, name: str, draw: Callable[[User], str], tab: str | None, signed_out: str = "", script: str = ""
    ) -> gr.HTML:
        """Put a screen at this place in the page, and return its component.

        Args:
            name: Its id in the HTML.
            draw: Returns its HTML for a user.
            tab: It is drawn only while this tab is shown, or always if this is None.
            signed_out: Its HTML while nobody is signed in.
            script: JavaScript of its own, which runs after screen.js.
        """
        script = read_asset("screen.js") + script
        component = gr.HTML(elem_id=name, elem_classes="screen", js_on_load=script, apply_default_css=False)
        self._screens.append(_Screen(component, tab, draw, signed_out))
        return component

    def add_field(self, name: str, component: Any) -> None:
        self.fields[name] = component

    def add_actions(self, *actions: Action) -> None:
        """Let buttons call these functions, by their names."""
        for action in actions:
            self._actions[action.__name__] = action

    def let_actions_update(self, *components: Any) -> None:
        """Declare components for which an action may return Updates. Gradio must know them beforehand."""
        self._action_outputs += components

    def on(
        self,
        triggers: Sequence[Any],
        handler: Callable[..., Updates | None],
        inputs: Sequence[Any] = (),
        outputs: Sequence[Any] = (),
        redraw: bool = True,
        trigger_mode: str = "always_last",
    ) -> Any:
        """Call `handler(user, event, *inputs)` on the triggers, and then draw the screens.

        The user is None if nobody is signed in. The handler can return Updates for some of `outputs`.
        This returns Gradio's event, whose `then` is a trigger too.
        """

        # Gradio fills in the first three arguments, going by their types. The login is its cookie's.
        def call(
            profile: gr.OAuthProfile | None, login: gr.OAuthToken | None, event: gr.EventData, *values: Any
        ) -> Any:
            user = self._user(profile, login)
            updates = handler(user, event, *values) or {}
            updates[self._redraw_signal] = gr.skip()
            if redraw:
                updates[self._redraw_signal] = time.time_ns()
            if redraw and user:
                user.state.last_event = time.time_ns()
            return updates

        listen = triggers[0]  # gr.on cannot take an event's `then`
        if len(triggers) > 1:
            listen = functools.partial(gr.on, triggers)
        return listen(
            call,
            list(inputs),
            [*outputs, self._redraw_signal],
            api_name=handler.__name__.lstrip("_"),
            api_visibility="undocumented",
            show_progress="hidden",
            trigger_mode=trigger_mode,
        )

    def connect(self, shown_tab: gr.State) -> None:
        """Send the screens' clicks to the actions, and keep drawing the screens of the tab that is shown."""
        components = [screen.component for screen in self._screens]
        self.on(
            [component.click for component in components],
            self._act,
            inputs=[self.field_hashes, *self.fields.values()],
            outputs=self._action_outputs,
            trigger_mode="multiple",
        )
        timer = gr.Timer(_REFRESH_SECONDS)
        drawn = gr.State({})
        self.on(
            [timer.tick, self._redraw_signal.change],
            self._refresh,
            inputs=[shown_tab, drawn, self.field_hashes],
            outputs=[*components, self.refill_signal],
            redraw=False,
        )

    def by_field_name(self, values: Sequence[Any]) -> dict[str, Any]:
        """Return the fields' values, which Gradio gives in their order, by name."""
        return dict(zip(self.fields, values, strict=True))

    def _user(self, profile: gr.OAuthProfile | None, login: gr.OAuthToken | None) -> User | None:
        if not self.users.on_space:
            return self.users.find()
        if not profile or not profile.username:
            return None
        oauth_token = login.token if login else None
        return self.users.find(profile.username, oauth_token)

    def _act(
        self, user: User | None, event: gr.EventData, field_hashes: FieldHashes, *values: Any
    ) -> Updates | None:
        """Call the action that a click names. If it fails, the reason is shown as a toast."""
        if not user:
            raise gr.Error("Sign in with Hugging Face first.", print_exception=False)
        user.state.refusal = None
        try:
            fields = self.by_field_name(values)
            user.choose(fields, field_hashes)
            question = str(fields["text"] or "")
            click = Click.model_validate({**event.click, "text": question})
            action = self._actions[click.do]
            return action(user, click)
        except Busy as error:
            user.state.refusal = Refusal(str(error), error.still_holds)
        except (UserError, OSError) as error:
            user.state.refusal = Refusal(explain(user, str(error)))
        except Exception:
            logging.getLogger(__name__).exception("An action failed")
            user.state.refusal = Refusal(UNEXPECTED_ERROR)
        finally:
            self.users.save_state(user)
        return None

    def _refresh(
        self,
        user: User | None,
        _: object,
        shown_tab: str,
        drawn: dict[int, _Drawn],
        field_hashes: FieldHashes,
    ) -> Updates:
        """Return the HTML of those screens that have changed since this browser tab last got them."""
        updates: Updates = {}
        if user and user.state.outdated_fields(field_hashes):
            updates[self.refill_signal] = time.time_ns()
        last_event = user.state.last_event if user else 0
        may_rest = user is not None and not self.jobs.is_busy(user)
        for index, screen in enumerate(self._screens):
            if screen.tab not in (None, shown_tab):
                continue
            before = drawn.get(index, _Drawn(html_hash=-1))
            if may_rest and before.last_event == last_event and time.monotonic() < before.rests_until:
                continue
            started = time.thread_time()
            html = _draw(screen, user)
            rest = 0.0
            if may_rest:
                rest = (time.thread_time() - started) * _REST_PER_SECOND_OF_DRAWING
            drawn[index] = _Drawn(hash(html), last_event, time.monotonic() + min(rest, _LONGEST_REST_SECONDS))
            if before.html_hash != hash(html):
                updates[screen.component] = html
        return updates


def _draw(screen: _Screen, user: User | None) -> str:
    """Return a screen's HTML, or why there is none. One damaged run must not stop the other screens."""
    if not user:
        return screen.signed_out
    try:
        return screen.draw(user)
    except (UserError, OSError) as error:
        return render("note", text=explain(user, str(error)), kind="problem")
    except Exception as error:
        _log_once(f"{screen.draw.__qualname__} failed: {error!r}")
        return render("note", text="This cannot be shown. Its files may be damaged.", kind="problem")


@functools.lru_cache(maxsize=64)
def _log_once(text: str) -> None:
    """Log the exception that is being handled. A screen that fails would otherwise do so each second."""
    logging.getLogger(__name__).exception(text)
