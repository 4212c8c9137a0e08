"""Connects the page to the server. Each part of the screen registers what it shows and what it does.

- A **screen** is a function from the user to HTML. It is drawn again each second and after each click, from
  the stored runs and the user's State alone.
- An **action** is a function that a button in that HTML names, as in `<button data-do="stop">`. It gets the
  user, with the fields' present values, and the Click. screen.js is the browser's half.
"""

import functools
import logging
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import gradio as gr
import jinja2
from gradio.utils import get_upload_folder
from pydantic import BaseModel

from settings import UserError
from ui.access import Access, User
from ui.jobs import BROKEN, JobManager
from ui.state import Known
from ui.wording import explain

HERE = Path(__file__).parent
_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(HERE / "templates"), autoescape=True, trim_blocks=True, lstrip_blocks=True
)


def render(template: str, /, **values: Any) -> str:
    """Return the HTML of a file in templates/. All values are escaped, so no text becomes markup."""
    return _TEMPLATES.get_template(f"{template}.html").render(values)


class Upload(BaseModel):
    name: str
    path: str

    def file(self) -> Path:
        """Return where Gradio put it. The path comes from the browser, so it is checked."""
        uploads = Path(get_upload_folder()).resolve()
        # The drive goes first, since Windows would log in to the host of a network path to resolve it.
        if Path(self.path).drive in (uploads.drive, Path(get_upload_folder()).drive):
            path = Path(self.path).resolve()
            if path.is_relative_to(uploads) and path.is_file():
                return path
        raise UserError(f"{self.name} is no longer on the server. Upload it again.")


class Click(BaseModel):
    """A button's `data-` attributes, with any files that it uploaded and the text in the question box."""

    do: str
    value: str = ""
    run: str = ""
    files: list[Upload] = []
    text: str = ""


Action = Callable[[User, Click], dict[Any, Any] | None]
"""It can return new values for the Gradio components in `PageContext.settable`."""


class PageContext:
    """The logins, background jobs, fields, screens and actions of the page. Make it inside `gr.Blocks`."""

    def __init__(self, access: Access, jobs: JobManager) -> None:
        self.access, self.jobs = access, jobs
        self.fields: dict[str, Any] = {}  # by the names in Choices, and `text` for the question box
        self.settable: dict[str, Any] = {}
        self._changed = gr.State(0)  # a new value has the screens drawn at once
        self.known = gr.State({})  # see Known
        self.outdated = gr.State(0)  # a new value has the fields filled again
        self.actions: dict[str, Action] = {}
        self._screens: dict[gr.HTML, tuple[str, Callable[[User], str], str]] = {}

    def add_actions(self, *actions: Action) -> None:
        self.actions |= {action.__name__: action for action in actions}

    def screen(self, name: str, tab: str, draw: Callable[[User], str], signed_out: str = "") -> None:
        """Add a part of the page. It is drawn only while its tab is shown, or always if `tab` is empty."""
        script = (HERE / "screen.js").read_text(encoding="utf-8")
        html = gr.HTML(elem_id=name, elem_classes="screen", js_on_load=script, apply_default_css=False)
        self._screens[html] = tab, draw, signed_out

    def on(
        self,
        triggers: Sequence[Any],
        handler: Callable[..., dict[Any, Any] | None],
        inputs: Sequence[Any] = (),
        outputs: Sequence[Any] = (),
        redraw: bool = True,
        **options: Any,
    ) -> Any:
        """Call `handler(user, event, *inputs)` on the triggers, and then draw the screens.

        The user is None if nobody is signed in. The handler can return new values for some of `outputs`.
        """

        # Gradio fills in the first three arguments, going by their types. The login is its cookie's.
        def call(
            profile: gr.OAuthProfile | None, login: gr.OAuthToken | None, event: gr.EventData, *values: Any
        ) -> Any:
            name, token = profile.username if profile else None, login.token if login else None
            user = self.access.user(name, token) if name or not self.access.on_space else None
            updates = handler(user, event, *values) or {}
            return updates | {self._changed: time.time_ns() if redraw else gr.skip()}

        options = {"api_visibility": "undocumented", "show_progress": "hidden", **options}
        options = {"api_name": handler.__name__.lstrip("_"), "trigger_mode": "always_last", **options}
        listen = functools.partial(gr.on, triggers) if triggers[1:] else triggers[0]
        return listen(call, [*inputs], [*outputs, self._changed], **options)

    def connect(self, tab: gr.State) -> None:
        """Send the screens' clicks to the actions, and draw the screens of the tab that `tab` names."""
        clicks = [html.click for html in self._screens]
        self.on(
            clicks,
            self._act,
            [self.known, *self.fields.values()],
            list(self.settable.values()),
            trigger_mode="multiple",
        )
        triggers = [gr.Timer(1).tick, self._changed.change]
        inputs = [tab, gr.State({}), self.known]
        self.on(triggers, self._refresh, inputs, [*self._screens, self.outdated], redraw=False)

    def take_fields(self, user: User, known: Known, values: Sequence[Any]) -> str:
        """Keep the set-up fields' values as the user's choices. Return the text in the question box."""
        given = dict(zip(self.fields, values, strict=True))
        user.state.choose(given, known)
        return str(given["text"] or "")

    def _act(self, user: User | None, event: gr.EventData, known: Known, *values: Any) -> Any:
        if not user:
            raise gr.Error("Sign in with Hugging Face first.", print_exception=False)
        user.state.message = ""
        try:
            click = Click.model_validate({**event.click, "text": self.take_fields(user, known, values)})
            return self.actions[click.do](user, click)
        except (UserError, OSError) as error:
            user.state.message = explain(user, str(error))
        except Exception:
            logging.getLogger(__name__).exception("An action failed")
            user.state.message = BROKEN
        finally:
            self.access.states.save(user.settings.runs_dir)

    def _refresh(
        self, user: User | None, _: object, shown_tab: str, last_sent: dict[int, int], known: Known
    ) -> Any:
        """Return the HTML of those screens that have changed since this browser tab last got them."""
        updates: dict[Any, Any] = (
            {self.outdated: time.time_ns()} if user and user.state.outdated(known) else {}
        )
        for screen, (tab, draw, signed_out) in self._screens.items():
            if tab in ("", shown_tab):
                html = _drawn(draw, user) if user else signed_out
                if last_sent.get(screen._id) != hash(html):
                    updates[screen], last_sent[screen._id] = html, hash(html)
        return updates


def _drawn(draw: Callable[[User], str], user: User) -> str:
    """Return a screen's HTML, or why there is none. One damaged run must not stop the other screens."""
    try:
        return draw(user)
    except (UserError, OSError) as error:
        return render("note", text=explain(user, str(error)), kind="problem")
    except Exception as error:
        _log_once(f"{draw.__qualname__} failed: {error!r}")
        return render("note", text="This cannot be shown. Its files may be damaged.", kind="problem")


@functools.lru_cache(maxsize=64)
def _log_once(text: str) -> None:
    logging.getLogger(__name__).exception(text)
