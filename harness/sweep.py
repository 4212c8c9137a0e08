"""Runs a grid of settings over the same tasks. Each combination is an ordinary run, so a sweep resumes."""

import contextlib
import hashlib
import itertools
import math
import re
import threading
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from agent.runtime.my_agent import with_agents_settings
from harness import launch
from harness.experiment import SETTING_OPTIONS, read_entries, selection_of, settings_of, values_of
from harness.repeats import count_repeats
from harness.reports.summary import summarize
from harness.reports.sweep import Cell, save_report
from harness.runner import Listener
from harness.same_settings import TRUST_WARNING, Beginning
from harness.scorers import open_scorer
from harness.selection import Selection
from harness.sources import check_source
from harness.store.run_folder import RunFolder
from harness.store.run_paths import path_in
from settings import Settings, UserError

MAX_RUNS = 200
_EXAMPLE = "as in\ngrid:\n  model: [one, two]\n  depth: [minimal, standard]"


@dataclass(frozen=True)
class Sweep:
    source: str
    out: Path
    selection: Selection
    shared: Settings
    """The settings outside the grid. A judge uses these, so that it is the same for every run."""
    runs: dict[str, Settings]
    """Each run's settings, by a label such as `model=one, depth=minimal`."""

    def folder(self, label: str) -> RunFolder:
        words = re.sub(r"[^a-z0-9]+", "-", label.lower())[:60].strip("-")
        digest = hashlib.sha256(label.encode(errors="replace")).hexdigest()[:6]
        return RunFolder(path_in(self.out, f"{words}-{digest}"))

    def begun_on_same_data(self, label: str) -> RunFolder | None:
        """Return a run that has begun on the data that this one asks for, whose commit it should share."""

        def data_of(settings: Settings) -> tuple[object, ...]:
            return settings.gaia_repo, settings.gaia_revision, settings.dataset_columns

        wanted = data_of(self.runs[label])
        alike = (self.folder(other) for other, settings in self.runs.items() if data_of(settings) == wanted)
        return next(filter(RunFolder.exists, alike), None)


def read_sweep(path: Path, out: Path | None = None) -> Sweep:
    """Read an experiment file that has a `grid`. Every run's settings are checked before any starts."""
    entries = read_entries(path)
    grid = next((entries.pop(key) for key in list(entries) if key.lower() == "grid"), None)
    if not (isinstance(grid, dict) and grid):
        raise UserError(f"{path} needs a grid, with a list of values for each setting, {_EXAMPLE}")
    # A run that finished on another model would be reported under the wrong name.
    values = {"provider_fallback_enabled": "false"} | values_of(entries, path)
    axes = [_axis(name, grid[name], path) for name in sorted(grid, key=str.lower)]
    if (count := math.prod(map(len, axes))) > MAX_RUNS:
        raise UserError(f"{path} asks for {count:,} runs, and a sweep takes {MAX_RUNS}. Shorten its grid.")
    runs = {}
    for choices in itertools.product(*axes):
        chosen = {name: value for choice in choices for name, value in choice.items()}
        settings = settings_of(values | chosen)
        label = settings.redact(", ".join(f"{name}={value or 'unset'}" for name, value in chosen.items()))
        if label in runs:
            raise UserError(f"{path}: the grid has {label} twice. To run it more than once, set repeats.")
        runs[label] = settings
    if not (source := values.get("source")):
        raise UserError(f"{path} needs a source, as in `source: questions.csv`.")
    check_source(source)
    shared = settings_of(values)
    out = out or Path(values.get("out") or launch.default_folder(str(path.absolute()), shared).path)
    # Spare quota would favour the first run.
    return Sweep(source, out, replace(selection_of(values, path), double_check=False), shared, runs)


def run_sweep(sweep: Sweep, listener: Listener, stop: threading.Event) -> list[Cell]:
    """Run or resume each combination, and write the report. One that pauses does not hold up the others."""
    for label in sweep.runs:
        _check_unchanged(sweep, label)
    folders, chosen = {label: sweep.folder(label) for label in sweep.runs}, sweep.selection
    begun = next(filter(RunFolder.exists, folders.values()), RunFolder(sweep.out))
    scorer = open_scorer(chosen.scorer, chosen.judge_model, begun, sweep.shared, stop)
    cells = []
    for number, (label, folder) in enumerate(folders.items(), 1):
        problem: str | None = None
        if not stop.is_set():
            listener.announce(f"Run {number} of {len(folders)}: {label}")
            try:
                settings = sweep.runs[label]
                like = sweep.begun_on_same_data(label)
                problem = launch.run_source(
                    sweep.source, folder, settings, chosen, listener, stop, scorer=scorer, like=like
                )
            except UserError as error:
                problem = str(error)
        summary = summarize(folder) if folder.exists() else None
        cells.append(Cell(label=label, folder=folder.path.name, summary=summary, problem=problem))
    save_report(cells, sweep.out)
    return cells


def _check_unchanged(sweep: Sweep, label: str) -> None:
    """Raise UserError if a run has answers that were not made as the sweep's file now asks."""
    folder = sweep.folder(label)
    beginning = Beginning.of(folder)
    if not beginning:
        return
    settings = with_agents_settings(sweep.runs[label])
    needed = [change.as_yaml() for change in beginning.changes(settings)]
    if count_repeats(folder, sweep.selection) > (sweep.selection.repeats or 1):
        needed.append(f"repeats: {len(folder.repeats())}, or more")
    if left_out := _tasks_left_out(sweep, folder, settings):
        needed.append(f"a limit, level, index and id that keep its task {left_out[0]}")
    if needed:
        lines = [
            f"Nothing was run, since the sweep's runs would not be comparable. {label} began with:",
            *(f"  {line}" for line in needed),
            "Put that in the file, or give the sweep another --out to keep your changes.",
            TRUST_WARNING,
        ]
        raise UserError("\n".join(lines))


def _tasks_left_out(sweep: Sweep, folder: RunFolder, settings: Settings) -> list[str]:
    """Return the ids of a run's tasks that a new run would not get. Raise UserError if its source differs."""
    with contextlib.ExitStack() as stack:
        try:
            source = stack.enter_context(
                launch.open_source_of(folder, sweep.source, settings, sweep.selection)
            )
            available = source.tasks()
        except UserError:  # each run reports this itself, or goes on with the tasks that it has
            return []
        folder.check_source(source.name, source.dataset)
    chosen = {task.task_id for task in sweep.selection.filter(available)}
    not_chosen = {task.task_id for task in available} - chosen
    return [task.task_id for task in folder.each_task() if task.task_id in not_chosen]


def _axis(name: str, listed: Any, path: Path) -> list[dict[str, str]]:
    """Return the choices on one line of the grid. A choice can be a mapping, of settings that go together."""
    if not (isinstance(listed, list) and listed):
        raise UserError(f"{path}: the grid's {name} must be a list in brackets, {_EXAMPLE}")
    choices = [values_of(item if isinstance(item, dict) else {name: item}, path) for item in listed]
    allowed = {*SETTING_OPTIONS, *map(str.lower, Settings.variables())}
    if fixed := [key for choice in choices for key in choice if key not in allowed]:
        raise UserError(f"{path}: {fixed[0]} must be the same for every run. Move it out of the grid.")
    return choices
