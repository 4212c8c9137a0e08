"""Reads a sweep's file: an experiment file with a `grid`, which lists the values to try for some settings."""

import hashlib
import itertools
import math
import re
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

MAX_RUNS = 200
_EXAMPLE = "as in\ngrid:\n  model: [one, two]\n  depth: [minimal, standard]"
_FOLDER_NAME_CHARS = 60
_DIGEST_CHARS = 6

_Choice = dict[str, str]
"""Settings that go together, as the file names them."""


@dataclass(frozen=True)
class Sweep:
    """The runs that a sweep's file asks for."""

    out: Path
    options: RunOptions
    shared: Settings
    """The settings outside the grid. A judge uses these, so that it is the same for every run."""
    runs: dict[str, Settings]
    """Each run's settings, by a label such as `model=one, depth=minimal`."""

    def folder(self, label: str) -> RunFolder:
        """Return the folder of the run with this label."""
        words = re.sub(r"[^a-z0-9]+", "-", label.lower())
        words = words[:_FOLDER_NAME_CHARS].strip("-")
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


def read_sweep(path: Path, out: Path | None = None) -> Sweep:
    """Read an experiment file that has a `grid`. Every run's settings are checked before any starts."""
    entries = read_entries(path)
    grid = _take_grid(entries, path)
    # A run that finished on another model would be reported under the wrong name.
    fixed = {"provider_fallback_enabled": "false"} | as_texts(entries, path)
    experiment = Experiment.from_texts(fixed, path)

    runs = {}
    for choice in _combinations(grid, path):
        variables = experiment.variables | Experiment.from_texts(choice, path).variables
        settings = Settings.load(variables)
        label = settings.redact(_label(choice))
        if label in runs:
            raise UserError(f"{path}: the grid has {label} twice. To run it more than once, set repeats.")
        runs[label] = settings

    if not fixed.get("source"):
        raise UserError(f"{path} needs a source, as in `source: questions.csv`.")
    options = experiment.options
    check_source(options.source)
    shared = Settings.load(experiment.variables)
    out = out or options.out or default_folder(str(path.absolute()), shared).path
    return Sweep(out, options, shared, runs)


def _take_grid(entries: dict[str, Any], path: Path) -> dict[str, Any]:
    """Remove the grid from a file's entries, and return it."""
    grid = None
    for key in entries:
        if key.lower() == "grid":
            grid = entries.pop(key)
            break
    if not (isinstance(grid, dict) and grid):
        raise UserError(f"{path} needs a grid, with a list of values for each setting, {_EXAMPLE}")
    return grid


def _combinations(grid: dict[str, Any], path: Path) -> list[_Choice]:
    """Return every way to take one choice from each line of the grid."""
    lines = [_choices(name, grid[name], path) for name in sorted(grid, key=str.lower)]
    count = math.prod(len(choices) for choices in lines)
    if count > MAX_RUNS:
        raise UserError(f"{path} asks for {count:,} runs, and a sweep takes {MAX_RUNS}. Shorten its grid.")
    combinations = []
    for choices in itertools.product(*lines):
        combination: _Choice = {}
        for choice in choices:
            combination |= choice
        combinations.append(combination)
    return combinations


def _choices(name: str, listed: Any, path: Path) -> list[_Choice]:
    """Return the choices on one line of the grid. A choice can be a mapping, of settings that go together."""
    if not (isinstance(listed, list) and listed):
        raise UserError(f"{path}: the grid's {name} must be a list in brackets, {_EXAMPLE}")
    choices = []
    for item in listed:
        entries = item if isinstance(item, dict) else {name: item}
        choice = as_texts(entries, path)
        for key in choice:
            if key in OPTIONS:
                raise UserError(f"{path}: {key} must be the same for every run. Move it out of the grid.")
        choices.append(choice)
    return choices


def _label(choice: _Choice) -> str:
    return ", ".join(f"{name}={value or 'unset'}" for name, value in choice.items())


def _same_data(first: Settings, second: Settings) -> bool:
    names = ("gaia_repo", "gaia_revision", "dataset_columns")
    return all(getattr(first, name) == getattr(second, name) for name in names)
