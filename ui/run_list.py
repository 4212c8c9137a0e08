"""The lines of the Runs tab's table: each of a user's runs, and each sweep with its runs under it."""

import contextlib
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from harness.reports.summary import Summary
from harness.store import archive
from harness.store.run_folder import RunFolder
from harness.store.sweep_folder import INDEX, SweepFolder
from settings import UserError
from ui import run_cache
from ui.users import User
from ui.wording import explain

_TIME_SET_ASIDE = re.compile(r"-\d{8}-\d{6}-\d{3}$")  # as in course-20261225-221030-123
_HASH_OF_PATH = re.compile(r"-[0-9a-f]{6}$")  # after the name of a question file


@dataclass(frozen=True)
class ListedRun:
    """A run in the table. Its `name` is the one that `User.find_run` takes."""

    name: str
    title: str
    summary: Summary | None = None
    problem: str = ""
    """Why it has no summary."""


@dataclass(frozen=True)
class ListedSweep:
    """A sweep in the table, with those of its runs that have begun."""

    name: str
    title: str
    runs: list[ListedRun]
    problem: str = ""


def newest_first(user: User) -> dict[str, RunFolder | SweepFolder]:
    """Return the user's sweeps, and the runs that are in none, by name."""
    stored: dict[str, RunFolder | SweepFolder] = {**archive.runs_in(user.settings.runs_dir), **user.sweeps()}
    names = sorted(stored, key=lambda name: _changed_at(stored[name]), reverse=True)
    return {name: stored[name] for name in names}


def _changed_at(stored: RunFolder | SweepFolder) -> float:
    index = INDEX if isinstance(stored, SweepFolder) else "run.json"
    return (stored.path / index).lstat().st_mtime


def lines(user: User) -> list[ListedRun | ListedSweep]:
    """Return the table's lines, the newest first."""
    stored = newest_first(user)
    title_by_name = _distinct_titles(stored)
    found: list[ListedRun | ListedSweep] = []
    for name, folder in stored.items():
        if isinstance(folder, SweepFolder):
            found.append(_listed_sweep(user, folder, title_by_name[name]))
        else:
            found.append(_listed_run(user, folder, title_by_name[name]))
    return found


def titles(user: User) -> dict[str, str]:
    """Return the title of each run and sweep, by its name. No two have the same."""
    found = _distinct_titles(newest_first(user))
    for name, sweep in user.sweeps().items():
        with contextlib.suppress(UserError):  # its line says that it is damaged
            for label, folder in sweep.begun_runs().items():
                found[user.name_of(folder)] = f"{found[name]} / {label}"
    return found


def _distinct_titles(names: Iterable[str]) -> dict[str, str]:
    """Return a title for each folder. Those that would share one are numbered, earlier runs by their age."""
    names_by_title = defaultdict(list)
    for name in sorted(names):
        names_by_title[_title(name)].append(name)
    found = {}
    for title, sharing in names_by_title.items():
        for number, name in enumerate(sharing, 1):
            found[name] = f"{title} #{number}" if len(sharing) > 1 else title
    return found


def _listed_sweep(user: User, sweep: SweepFolder, title: str) -> ListedSweep:
    try:
        runs = [_listed_run(user, folder, label) for label, folder in sweep.begun_runs().items()]
    except UserError as error:
        return ListedSweep(sweep.path.name, title, [], explain(user, str(error)))
    return ListedSweep(sweep.path.name, title, runs)


def _listed_run(user: User, folder: RunFolder, title: str) -> ListedRun:
    name = user.name_of(folder)
    try:
        return ListedRun(name, title, summary=run_cache.summary(folder))
    except UserError as error:
        return ListedRun(name, title, problem=explain(user, str(error)))


def _title(folder_name: str) -> str:
    """Return a folder's name for people, such as `Course (earlier)` for `course-20261225-221030-123`."""
    name, was_set_aside = _TIME_SET_ASIDE.subn("", folder_name)
    name = _HASH_OF_PATH.sub("", name)
    words = name.replace("gaia", "GAIA").replace("-", " ")
    title = words[:1].upper() + words[1:]
    if was_set_aside:
        title += " (earlier)"
    return title
