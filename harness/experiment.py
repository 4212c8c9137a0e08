"""Reads an experiment file: the options of `gaia-agent run`, and any settings, in YAML."""

import difflib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import yaml

from harness.options import RunOptions, parse_numbers
from settings import Settings, UserError, split_commas

OPTIONS = {
    "source": "source",
    "out": "out",
    "split": "split",
    "level": "levels",
    "index": "indexes",
    "id": "ids",
    "limit": "limit",
    "repeats": "repeats",
    "scorer": "scorer",
    "judge_model": "judge_model",
}
"""The options that a file can give, each with its field of RunOptions. They are named as the flags are."""

SHORT_NAMES = {
    "repo": "gaia_repo",
    "revision": "gaia_revision",
    "columns": "dataset_columns",
    "model": "llm_model",
    "max_steps": "agent_max_steps",
    "depth": "pipeline_depth",
    "agent": "external_agent",
    "python": "external_python",
    "scheduler": "dask_scheduler",
}
"""The flags that stand for settings. A file can use these names too."""

_YAML_NULLS = ("", "~", "null")


@dataclass(frozen=True)
class Experiment:
    """What an experiment file asks for."""

    options: RunOptions
    variables: dict[str, str]
    """Its settings, as `Settings.load` takes them."""

    @classmethod
    def read(cls, path: Path) -> Self:
        """Read the file that --config names."""
        entries = read_entries(path)
        if "grid" in entries:
            raise UserError(f"{path} has a grid, so it is a sweep. Run: gaia-agent sweep {path}")
        return cls.from_texts(as_texts(entries, path), path)

    @classmethod
    def from_texts(cls, texts: dict[str, str], path: Path) -> Self:
        """Sort a file's entries, as `as_texts` gives them, into options and settings."""
        options = {}
        variables = {}
        try:
            for name, text in texts.items():
                if name not in OPTIONS:
                    variables[SHORT_NAMES.get(name, name)] = text
                elif text:
                    options[OPTIONS[name]] = _parse_option(name, text)
            return cls(RunOptions.checked(options), variables)
        except (UserError, ValueError) as error:
            raise UserError(f"{path}: {str(error).removesuffix('.')}.") from None


def read_entries(path: Path) -> dict[str, Any]:
    """Return the names and values in a YAML file."""
    try:
        # Every value stays text, as in the environment: otherwise YAML makes `on` true, and the id 007 seven.
        entries = yaml.load(path.read_bytes(), yaml.BaseLoader) or {}
    except OSError as error:
        raise UserError(f"{path} cannot be read ({error.strerror}). Check its path.") from None
    except yaml.YAMLError as error:
        raise UserError(f"{path} is not valid YAML: {error}") from None
    if not isinstance(entries, dict):
        raise UserError(f"{path} must have one `name: value` on each line.")
    return entries


def as_texts(entries: dict[str, Any], path: Path) -> dict[str, str]:
    """Return the entries with their names in lower case, and each list joined by commas.

    Raise UserError for a name that is neither an option nor a setting.
    """
    known = [*OPTIONS, *SHORT_NAMES]
    known += [variable.lower() for variable in Settings.variables()]
    texts = {}
    for key, value in entries.items():
        name = key.lower().replace("-", "_")
        if name not in known:
            problem = f"{path}: {key} is neither a setting nor an option of run."
            for similar in difflib.get_close_matches(name, known, n=1):
                problem += f" Did you mean {similar}?"
            raise UserError(problem)
        items = value if isinstance(value, list) else [value]
        if not all(isinstance(item, str) for item in items):
            raise UserError(f"{path}: {key} must be one value, or a list of them.")
        texts[name] = ",".join(item for item in items if item not in _YAML_NULLS)
    return texts


def _parse_option(name: str, text: str) -> object:
    if name in ("level", "index"):
        return parse_numbers(text)
    if name == "id":
        return split_commas(text)
    return text
