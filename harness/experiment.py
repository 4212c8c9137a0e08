"""Reads an experiment file: the options of `gaia-agent run`, and any settings, in YAML."""

import difflib
from pathlib import Path

import yaml

from settings import Settings, UserError

OPTIONS = (
    *("source", "out", "split", "level", "index", "id", "limit", "repo", "revision"),
    *("model", "max_steps", "depth", "agent", "python", "scheduler"),
)


def read_experiment(path: Path) -> tuple[list[str], dict[str, str]]:
    """Return the file's options as command-line flags, and its settings as environment variables."""
    try:
        # Every value stays text, as in the environment: otherwise YAML makes `on` true, and the id 007 seven.
        entries = yaml.load(path.read_bytes(), yaml.BaseLoader) or {}
    except OSError as error:
        raise UserError(f"{path} cannot be read ({error.strerror}). Check its path.") from None
    except yaml.YAMLError as error:
        raise UserError(f"{path} is not valid YAML: {error}") from None
    if not isinstance(entries, dict):
        raise UserError(f"{path} must have one `name: value` on each line.")
    known = [*OPTIONS, *(name.lower() for name in Settings.variables())]
    flags, variables = [], {}
    for key, value in entries.items():
        name, values = key.lower().replace("-", "_"), value if isinstance(value, list) else [value]
        if name not in known:
            hint = "".join(f" Did you mean {near}?" for near in difflib.get_close_matches(name, known, 1))
            raise UserError(f"{path}: {key} is neither a setting nor an option of run.{hint}")
        if not all(isinstance(item, str) for item in values):
            raise UserError(f"{path}: {key} must be one value, or a list of them.")
        text = ",".join(item for item in values if item not in ("", "~", "null"))
        if name not in OPTIONS:
            variables[name.upper()] = text
        elif text:
            flags.append(f"--{name.replace('_', '-')}={text}")
    return flags, variables
