"""Reads an experiment file: the options of `gaia-agent run`, and any settings, in YAML."""

import difflib
import io
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, get_args

import yaml

from harness.options import RunOptions, parse_numbers
from settings import Settings, Stage, UserError, split_commas
from tools.files.text import decode

OPTIONS = {
    "source": "source",
    "out": "out",
    "without_course": "without_course",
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

_SWEEP_ENTRIES = ("grid", "runs")
_YAML_NULLS = ("", "~", "null")
_YAML_MERGE = "<<"
_NO_BREAK_SPACE = "\u00a0"  # it comes with text that is copied from a web page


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
        if any(key.lower() in _SWEEP_ENTRIES for key in entries):
            raise UserError(f"{path} has a grid or runs, so it is a sweep. Run: gaia-agent sweep {path}")
        return cls.from_texts(as_texts(entries, str(path)), path)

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


class _TextLoader(yaml.BaseLoader):
    """Keeps every value as text, as in the environment. YAML would make `on` true, and the id 007 seven."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        """Refuse a name that is there twice, as one would be lost. `<<: *other` copies another's entries."""
        entries = super().construct_mapping(node, deep)
        names = set()
        for key, _value in node.value:
            if key.value in names:
                raise yaml.MarkedYAMLError(
                    f"it has {key.value} twice. Rename one, or delete it", key.start_mark
                )
            names.add(key.value)
        if isinstance(entries.get(_YAML_MERGE), dict):
            copied: dict[Any, Any] = entries.pop(_YAML_MERGE)
            return copied | entries
        return entries


def read_entries(path: Path) -> dict[str, Any]:
    """Return the names and values in a YAML file."""
    try:
        text, _encoding = decode(path.read_bytes())
        # Given a stream, the errors quote no line, which might hold a key.
        stream = io.StringIO(text.replace(_NO_BREAK_SPACE, " "))
        stream.name = path.name
        entries = yaml.load(stream, _TextLoader) or {}
    except OSError as error:
        raise UserError(f"{path} cannot be read ({error.strerror}). Check its path.") from None
    except yaml.YAMLError as error:
        raise UserError(f"{path} is not valid YAML: {error}") from None
    if not isinstance(entries, dict):
        raise UserError(f"{path} must have one `name: value` on each line.")
    return entries


def as_texts(entries: dict[str, Any], place: str) -> dict[str, str]:
    """Return the entries with their names in lower case, and each list joined by commas.

    Raise UserError for a name that is neither an option nor a setting. `place` says where they stand.
    """
    known = [*OPTIONS, *SHORT_NAMES]
    known += [variable.lower() for variable in Settings.variables()]
    texts = {}
    for key, value in entries.items():
        name = key.lower().replace("-", "_")
        if name not in known:
            raise UserError(
                f"{place}: {key} is neither a setting nor an option of run.{_advice(name, known)}"
            )
        items = value if isinstance(value, list) else [value]
        if not all(isinstance(item, str) for item in items):
            raise UserError(f"{place}: {key} must be one value, or a list of them.")
        texts[name] = ",".join(item for item in items if item not in _YAML_NULLS)
    return texts


def _advice(unknown_name: str, known: list[str]) -> str:
    """Return what was probably meant, with a space before it, or nothing."""
    if unknown_name in get_args(Stage):
        return f" It is a stage: write stages_on: [{unknown_name}] or stages_off: [{unknown_name}]."
    if unknown_name in _SWEEP_ENTRIES:
        return " It belongs at the top of the file, with no spaces before it."
    similar = difflib.get_close_matches(unknown_name, [*known, *_SWEEP_ENTRIES], n=1)
    if similar:
        return f" Did you mean {similar[0]}?"
    return " docs/reference/settings.md lists the settings. If it is a run's name, indent it under runs."


def _parse_option(name: str, text: str) -> object:
    if name in ("level", "index"):
        return parse_numbers(text)
    if name == "id":
        return split_commas(text)
    return text
