"""What each user has chosen on the page. The server keeps it, so that a reload changes nothing.

Keys stay in memory. The rest is also saved beside the user's runs, and so outlasts a restart.
"""

import contextlib
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from common import read_whole, write_whole
from settings import UserError

KEY_LIFE_SECONDS = 24 * 3600
"""How long after a user's last visit their keys are forgotten."""
SOURCES = {"course": "Course", "practice": "Practice"}
"""What the Run tab can run, each with its label."""
SECRET_FIELDS = ("key", "token")
_STATE_FILE = ".page.json"

FieldHashes = dict[str, int]
"""What one browser tab's fields last held, as hashes by name. A field that is not named is blank.

A user can have several browser tabs open. This tells a field that they have just edited from one that is
only behind what they chose in another tab.
"""


class Choices(BaseModel):
    """The set-up fields, in their order. A client can send anything, so none is an address or a path."""

    key: str = Field(default="", exclude=True, repr=False)
    provider: str = ""
    token: str = Field(default="", exclude=True, repr=False)
    username: str = ""
    code_link: str = ""
    model: str = ""
    depth: str = ""
    limit: int = Field(default=0, ge=0)
    concurrency: int = Field(default=0, ge=0)


class Glimpse(BaseModel):
    """What a browser remembers of a user's runs on a Space, so that a restart's losses can be told."""

    has_runs: bool = False
    started: str = ""
    """When the run on the card began, which tells it from any other."""
    answered: int = 0


@dataclass(frozen=True)
class Refusal:
    """Why a click did not do its job. It is shown until the user's next move, or until its cause has gone."""

    text: str
    still_holds: Callable[[], bool] = lambda: True


@dataclass(frozen=True)
class FailedSend:
    """A submission that did not arrive. It is shown while the same would be sent, and nothing else was."""

    reason: str
    digest: str
    submissions_before: int


class UserState(BaseModel):
    """One user's choices, and what they have selected in each tab."""

    choices: Choices = Field(default_factory=Choices)
    had_key: bool = False
    """A key was pasted. If it is gone, after a restart, no other model may take its place unasked."""
    tab: str = "run"

    # The Run tab
    source: str = ""
    """course or practice. Until the user chooses, it follows from whether they have a key."""
    limit_source: str = ""
    """The source that was shown when the limit was typed. The limit applies to no other."""
    task: str = ""
    """The selected question, as `question_list.key_of` gives it."""
    preview: str = ""
    """The run whose submission is being previewed."""

    # The Ask tab
    chat: str = ""
    exact: bool = False
    """The next question gets one exact string, and no explanation."""
    uploads: dict[str, bool] = Field(default={}, exclude=True)
    """Whether each of the last few uploads was kept, by the id that ask.js gave it."""
    replaced_drafts: list[str] = Field(default=[], exclude=True)
    """The next question's files that took the place of one of the same name."""

    # The Runs tab
    run: str = ""
    sweep: str = ""
    """The sweep that is open. `run` is then the one of its runs whose steps are shown."""
    other_run: str = ""
    """The run that the open one is compared with."""
    run_task: str = ""
    run_filter: str = ""

    # These are not saved.
    last_event: int = Field(default=0, exclude=True)
    """When they last clicked, typed or loaded the page, in any browser tab."""
    refusal: Refusal | None = Field(default=None, exclude=True)
    sending: set[str] = Field(default_factory=set, exclude=True)
    """The runs whose submission is under way."""
    failed_sends: dict[str, FailedSend] = Field(default_factory=dict, exclude=True)
    """By the run's name."""
    before_restart: Glimpse | None = Field(default=None, exclude=True)
    """What their browser saw on the server before this one."""
    full_check: str = Field(default="", exclude=True)
    """The HTML of what Check everything found."""
    use_login: bool = Field(default=False, exclude=True)
    """The Space's HF_TOKEN does not work, so the login's token takes its place."""

    def choose(self, fields: Mapping[str, Any], field_hashes: FieldHashes) -> set[str]:
        """Take the fields that were edited in a browser tab, note them in its hashes, and name them."""
        edited = {}
        for name, declared in Choices.model_fields.items():
            if not _holds(field_hashes, name, fields[name]):
                field_hashes[name] = _hash(fields[name])
                edited[name] = fields[name] or declared.default
        if edited:
            self.refusal = None
        try:
            self.choices = Choices.model_validate(dict(self.choices) | edited)
        except ValidationError:
            raise UserError("The numbers under Set-up must be whole, and 0 or more.") from None
        if "key" in edited:
            self.had_key = bool(self.choices.key)
        return set(edited)

    def outdated_fields(self, field_hashes: FieldHashes) -> dict[str, Any]:
        """Return new values for a browser tab's fields that differ from the choices. No key is sent back."""
        new_values = {}
        for name, chosen in self.choices:
            shown = chosen
            if name in SECRET_FIELDS:
                shown = ""
            if not (_holds(field_hashes, name, chosen) or _holds(field_hashes, name, shown)):
                new_values[name] = shown
        return new_values

    def catch_up(self, field_hashes: FieldHashes) -> dict[str, Any]:
        """Return the outdated fields' new values, and note in `field_hashes` that the tab now holds them."""
        new_values = self.outdated_fields(field_hashes)
        for name, value in new_values.items():
            field_hashes[name] = _hash(value)
        return new_values

    def forget_keys(self) -> None:
        self.choices.key = ""
        self.choices.token = ""
        self.choices.provider = ""
        self.had_key = False

    def standing_refusal(self) -> str:
        """Return why the last click was refused, or "". A refusal whose cause has gone is dropped."""
        refusal = self.refusal
        if refusal and refusal.still_holds():
            return refusal.text
        if self.refusal is refusal:
            self.refusal = None
        return ""

    def begin_sending(self, run: str) -> None:
        self.sending.add(run)
        if self.preview == run:
            self.preview = ""

    def end_sending(self, run: str, failure: FailedSend | None) -> None:
        self.failed_sends.pop(run, None)
        if failure:
            self.failed_sends[run] = failure
        self.sending.discard(run)

    def forget_run(self, run: str) -> None:
        """Drop what is known of a run that was deleted or replaced."""
        self.failed_sends.pop(run, None)
        self.before_restart = None
        if self.preview == run:
            self.preview = ""

    def show_source(self, source: str) -> None:
        """Have the Run tab show this source's run, with no question selected and no preview open."""
        self.source = source
        self.task = ""
        self.preview = ""

    def open_run(self, name: str) -> None:
        """Have the Runs tab show this run, with no comparison, filter or selected question."""
        self.run = name
        self.sweep = ""
        self.other_run = ""
        self.run_filter = ""
        self.run_task = ""


class UserStates:
    """Holds each user's state, by the folder of their runs."""

    def __init__(self) -> None:
        self._states: dict[Path, UserState] = {}
        self._last_visits: dict[Path, float] = {}
        self._lock = threading.Lock()

    def of(self, runs_dir: Path, defaults: Choices) -> UserState:
        """Return a user's state: the one in memory, or the saved one, or a new one with these choices."""
        with self._lock:
            self._forget_absent_users()
            if runs_dir not in self._states:
                self._states[runs_dir] = _load(runs_dir, defaults)
            self._last_visits[runs_dir] = time.time()
            return self._states[runs_dir]

    def save(self, runs_dir: Path) -> None:
        """Write a user's state, if they have a folder. A full disk is reported by the run that needs it."""
        with self._lock, contextlib.suppress(OSError, KeyError):
            content = self._states[runs_dir].model_dump_json()
            write_whole(runs_dir / _STATE_FILE, content.encode())

    def _forget_absent_users(self) -> None:
        now = time.time()
        for runs_dir, last_visit in list(self._last_visits.items()):
            if now - last_visit >= KEY_LIFE_SECONDS:
                del self._states[runs_dir]
                del self._last_visits[runs_dir]


def _load(runs_dir: Path, defaults: Choices) -> UserState:
    try:
        return UserState.model_validate_json(read_whole(runs_dir / _STATE_FILE))
    except (OSError, ValueError):
        return UserState(choices=defaults)


def _holds(field_hashes: FieldHashes, name: str, value: object) -> bool:
    """Whether a browser tab's field last held this value."""
    return field_hashes.get(name, _hash("")) == _hash(value)


def _hash(value: object) -> int:
    return hash(str(value or ""))
