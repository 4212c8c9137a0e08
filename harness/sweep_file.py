"""Reads a sweep's file. It is an experiment file with named `runs`, a `grid` of values to try, or both."""

import hashlib
import itertools
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.experiment import OPTIONS, Experiment, as_texts, read_entries
from harness.folders import default_folder
from harness.options import RunOptions
from harness.sources import check_source
from harness.store.run_folder import RunFolder
from harness.store.run_paths import path_in
from settings import Settings, UserError
from tools.support.context import safe_name

MAX_RUNS = 200
_GRID_EXAMPLE = "grid:\n  model: [one, two]\n  depth: [minimal, standard]"
_RUNS_EXAMPLE = "runs:\n  baseline: {}\n  planning:\n    stages_on: [plan]"
_FILTERS = ("level", "index", "id", "limit")
_PLAIN_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,59}")  # v3-critic
_FOLDER_NAME_CHARS = 60
_DIGEST_CHARS = 6

_Choice = dict[str, str]
"""Settings that go together, as the file names them."""


@dataclass(frozen=True)
class Sweep:
    """The runs that a sweep's file asks for."""

    file: Path
    out: Path
    options: RunOptions
    shared: Settings
    """The settings at the top of the file. A judge uses these, so that it is the same for every run."""
    runs: dict[str, Settings]
    """Each run's settings, by a label such as `v3-critic` or `model=one, depth=minimal`."""
    baselines: dict[str, str]
    """The label of the run that each is compared with."""

    def folder(self, label: str) -> RunFolder:
        """Return the folder of the run with this label. A plain name is also its folder's."""
        if _PLAIN_NAME.fullmatch(label) and safe_name(label) == label:
            return RunFolder(path_in(self.out, label))
        words = re.sub(r"[^a-z0-9]+", "-", label.lower())
        words = words[:_FOLDER_NAME_CHARS].strip("-") or "run"
        digest = hashlib.sha256(label.encode(errors="replace")).hexdigest()
        return RunFolder(path_in(self.out, f"{words}-{digest[:_DIGEST_CHARS]}"))

    def first_begun(self) -> RunFolder | None:
        """Return the first of the runs that has begun, if any has."""
        for label in self.runs:
            folder = self.folder(label)
            if folder.exists():
                return folder
        return None

    def begun_on_same_data(self, label: str) -> RunFolder | None:
        """Return a run that has begun on the data that this one asks for, whose commit it should share."""
        for other_label, settings in self.runs.items():
            folder = self.folder(other_label)
            if _same_data(settings, self.runs[label]) and folder.exists():
                return folder
        return None


@dataclass(frozen=True)
class _Planned:
    """One run, before its settings are checked."""

    name: str
    """Its name under `runs`, or "" if the file has only a grid."""
    named_choice: _Choice
    grid_choice: _Choice

    @property
    def label(self) -> str:
        parts = [f"{name}={value or 'unset'}" for name, value in self.grid_choice.items()]
        if self.name:
            parts.insert(0, self.name)
        return ", ".join(parts)


def read_sweep(path: Path, out: Path | None = None, flags: Mapping[str, str] | None = None) -> Sweep:
    """Read a sweep's file. Every run's settings are checked before any starts.

    `flags` replace entries at the top of the file. With a source, a level or an id, its filters are dropped.
    """
    entries = read_entries(path)
    named_runs = _take(entries, "runs")
    grid = _take(entries, "grid")
    # A run that finished on another model would be reported under the wrong name.
    fixed = {"provider_fallback_enabled": "false"} | _with_flags(as_texts(entries, str(path)), flags or {})
    experiment = Experiment.from_texts(fixed, path)
    shared = _load(experiment.variables, str(path))
    if named_runs is None and grid is None:
        raise UserError(f"{path} needs a grid or runs, as in\n{_GRID_EXAMPLE}\nor\n{_RUNS_EXAMPLE}")

    runs: dict[str, Settings] = {}
    baselines: dict[str, str] = {}
    for group in _groups(named_runs, grid, path):
        labels = []
        for planned in group:
            settings = _settings_of(planned, experiment, path)
            label = settings.redact(planned.label)
            if label in runs:
                raise UserError(f"{path}: it has {label} twice. To run it more than once, set repeats.")
            runs[label] = settings
            labels.append(label)
        baselines |= dict.fromkeys(labels, labels[0])

    if not fixed.get("source"):
        raise UserError(f"{path} needs a source, as in `source: questions.csv`.")
    options = experiment.options
    check_source(options.source)
    out = out or options.out or default_folder(str(path.absolute()), shared).path
    return Sweep(path, out, options, shared, runs, baselines)


def _take(entries: dict[str, Any], name: str) -> Any:
    """Remove an entry from a file's, and return its value, or None if there is none."""
    for key in entries:
        if key.lower() == name:
            return entries.pop(key)
    return None


def _with_flags(texts: _Choice, flags: Mapping[str, str]) -> _Choice:
    """Return the file's entries with the flags on top. A --limit shortens the file's own choice."""
    chooses_other_tasks = any(name in flags for name in ("source", "level", "id"))
    if chooses_other_tasks:
        texts = {name: text for name, text in texts.items() if name not in _FILTERS}
    return texts | dict(flags)


def _groups(named_runs: Any, grid: Any, path: Path) -> list[list[_Planned]]:
    """Return the runs in groups, each of which is compared with its first.

    Named runs are a group for each combination of the grid. Without them, the whole grid is one group.
    """
    named = {} if named_runs is None else _named_choices(named_runs, path)
    lines = [] if grid is None else _grid_lines(grid, path)
    count = max(len(named), 1) * math.prod(len(choices) for choices in lines)
    if count > MAX_RUNS:
        raise UserError(f"{path} asks for {count:,} runs, and a sweep takes {MAX_RUNS}. Shorten it.")

    combinations = _combinations(lines)
    if not named:
        return [[_Planned("", {}, combination) for combination in combinations]]
    groups = []
    for combination in combinations:
        groups.append([_Planned(name, choice, combination) for name, choice in named.items()])
    return groups


def _named_choices(named_runs: Any, path: Path) -> dict[str, _Choice]:
    """Return the settings of each run under `runs`, by its name."""
    if not (isinstance(named_runs, dict) and named_runs):
        raise UserError(f"{path}: runs must have a name for each run, and no dashes, as in\n{_RUNS_EXAMPLE}")
    named = {}
    for name, entries in named_runs.items():
        if entries in ("", "~", "null"):
            entries = {}
        if not (name.strip() and isinstance(entries, dict)):
            raise UserError(
                f"{path}: under runs, {name!r} must be a run's name, with its settings indented below it, "
                f"as in\n{_RUNS_EXAMPLE}"
            )
        named[name] = _choice(entries, f"{path}, in the run {name}")
    return named


def _grid_lines(grid: Any, path: Path) -> list[list[_Choice]]:
    """Return the choices on each line of the grid. One can be a mapping, of settings that go together."""
    if not (isinstance(grid, dict) and grid):
        raise UserError(f"{path} needs a grid with a list of values for each setting, as in\n{_GRID_EXAMPLE}")
    lines = []
    for name in sorted(grid, key=str.lower):
        if not (isinstance(grid[name], list) and grid[name]):
            raise UserError(f"{path}: the grid's {name} must be a list in brackets, as in\n{_GRID_EXAMPLE}")
        choices = []
        for item in grid[name]:
            entries = item if isinstance(item, dict) else {name: item}
            choices.append(_choice(entries, f"{path}, in the grid"))
        lines.append(choices)
    return lines


def _choice(entries: dict[str, Any], place: str) -> _Choice:
    choice = as_texts(entries, place)
    for key in choice:
        if key in OPTIONS:
            raise UserError(f"{place}: {key} must be the same for every run. Move it to the top of the file.")
    return choice


def _combinations(lines: list[list[_Choice]]) -> list[_Choice]:
    """Return every way to take one choice from each line of the grid."""
    combinations = []
    for choices in itertools.product(*lines):
        combination: _Choice = {}
        for choice in choices:
            combination |= choice
        combinations.append(combination)
    return combinations


def _settings_of(planned: _Planned, shared: Experiment, path: Path) -> Settings:
    """Return a run's settings: its own, then those at the top of the file, then the user's."""
    named = Experiment.from_texts(planned.named_choice, path).variables
    from_grid = Experiment.from_texts(planned.grid_choice, path).variables
    place = f"{path}, in the run {planned.name}" if planned.name else f"{path}, in the grid"
    set_twice = named.keys() & from_grid.keys()
    if set_twice:
        raise UserError(f"{place}: the grid sets {min(set_twice)} too. Keep it in only one of the two.")

    settings = _load(shared.variables | named | from_grid, place)
    # An empty value counts as unset. But then a STAGES_OFF in .env would change one run and not the next.
    emptied = {name: () for name in ("stages_on", "stages_off") if named.get(name) == ""}
    return settings.but(**emptied)


def _load(variables: dict[str, str], place: str) -> Settings:
    try:
        return Settings.load(variables)
    except UserError as error:
        raise UserError(f"{place}: {error}") from None


def _same_data(first: Settings, second: Settings) -> bool:
    names = ("gaia_repo", "gaia_revision", "dataset_columns")
    return all(getattr(first, name) == getattr(second, name) for name in names)
