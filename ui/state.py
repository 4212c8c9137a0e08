"""What each user has chosen on the page. The server keeps it, so that a reload changes nothing.

Keys stay in memory. The rest is also saved beside the user's runs, and so outlasts a restart.
"""

import contextlib
import threading
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from common import read_whole, write_whole
from settings import UserError

KEY_LIFE_SECONDS = 24 * 3600
"""How long after a user's last visit their keys are forgotten."""
SECRETS = ("key", "token")
Known = dict[str, int]
"""What one browser tab's fields are known to hold, as hashes. A field that is not named is blank."""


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


class State(BaseModel):
    """One user's choices, and what they have selected in each tab."""

    choices: Choices = Field(default_factory=Choices)
    had_key: bool = False
    """A key was pasted. If it is gone, after a restart, no other model may take its place unasked."""
    had_runs: bool = False
    tab: str = "run"
    source: str = ""
    """course or practice. Until the user chooses, it follows from whether they have a key."""
    task: str = ""
    preview: str = ""
    """The run whose submission is being previewed."""
    chat: str = ""
    run: str = ""
    other_run: str = ""
    run_task: str = ""
    run_filter: str = ""

    message: str = Field(default="", exclude=True)
    """Why the last click did not do its job, or what it did."""
    full_check: str = Field(default="", exclude=True)
    use_login: bool = Field(default=False, exclude=True)
    """The Space's HF_TOKEN does not work, so the login's token takes its place."""
    seen: float = Field(default=0, exclude=True)

    def choose(self, fields: Mapping[str, Any], known: Known) -> None:
        """Take the fields that have changed in this browser tab. The others may be older than the choices."""
        changed = [name for name in Choices.model_fields if _hash(fields[name]) != known.get(name, _hash(""))]
        known |= {name: _hash(fields[name]) for name in changed}
        values = dict(self.choices) | {name: fields[name] or getattr(Choices(), name) for name in changed}
        try:
            self.choices = Choices.model_validate(values)
        except ValidationError:
            raise UserError("The numbers under Set-up must be whole, and 0 or more.") from None
        if "key" in changed:
            self.had_key = bool(self.choices.key)

    def outdated(self, known: Known) -> dict[str, Any]:
        """Return new values for a browser tab's fields that differ from the choices. No key is sent back."""
        found = {}
        for name, chosen in self.choices:
            shown = "" if name in SECRETS else chosen
            if known.get(name, _hash("")) not in (_hash(chosen), _hash(shown)):
                found[name] = shown
        return found

    def catch_up(self, known: Known) -> dict[str, Any]:
        """Return the outdated fields' new values, and note that the browser tab now holds them."""
        values = self.outdated(known)
        known |= {name: _hash(value) for name, value in values.items()}
        return values

    def forget_keys(self) -> None:
        self.choices.key = self.choices.token = self.choices.provider = ""
        self.had_key = False


class States:
    """Holds each user's State, by the folder of their runs."""

    def __init__(self) -> None:
        self._states: dict[Path, State] = {}
        self._lock = threading.Lock()

    def of(self, runs_dir: Path, defaults: Choices) -> State:
        with self._lock:
            now = time.time()
            self._states = {key: s for key, s in self._states.items() if now - s.seen < KEY_LIFE_SECONDS}
            if runs_dir not in self._states:
                try:
                    self._states[runs_dir] = State.model_validate_json(read_whole(_file(runs_dir)))
                except (OSError, ValueError):
                    self._states[runs_dir] = State(choices=defaults)
            self._states[runs_dir].seen = now
            return self._states[runs_dir]

    def save(self, runs_dir: Path) -> None:
        """Write a user's state, if they have a folder. A full disk is reported by the run that needs it."""
        with self._lock, contextlib.suppress(OSError, KeyError):
            write_whole(_file(runs_dir), self._states[runs_dir].model_dump_json().encode())


def _hash(value: object) -> int:
    return hash(str(value or ""))


def _file(runs_dir: Path) -> Path:
    return runs_dir / ".page.json"
