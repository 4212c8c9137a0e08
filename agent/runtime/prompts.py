"""Renders prompts.yaml and prompts_small.yaml. A variable that is not given is an error."""

import functools
import re
from pathlib import Path
from typing import Any

import jinja2
import yaml

from settings import UserError

_FILE = Path(__file__).parents[1] / "prompts.yaml"
_SMALL_FILE = _FILE.parent / "stages" / "prompts_small.yaml"
_JINJA = jinja2.Environment(undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True)
_compile = functools.cache(_JINJA.from_string)


def _load(path: Path) -> Any:
    try:
        with path.open(encoding="utf-8") as file:
            return yaml.safe_load(file)
    except yaml.YAMLError as error:
        raise UserError(
            f"{path} is not valid YAML. Check the indentation at or above this line: {error}"
        ) from None


TEMPLATES: dict[str, Any] = {**_load(_FILE), "small": _load(_SMALL_FILE)}


def render(name: str, /, **values: object) -> str:
    """Fill in the template of that name. One inside a group is named `group.name`."""
    group, _, key = name.rpartition(".")
    file = _SMALL_FILE if group == "small" else _FILE
    try:
        text = _compile((TEMPLATES[group] if group else TEMPLATES)[key]).render(values)
    except KeyError:
        raise UserError(f"{file} has no {name}. Put it back.") from None
    except jinja2.TemplateError as error:
        given = ", ".join(values) or "none"
        fault = str(error).rstrip(".") + (f", in its line {error.lineno}" if hasattr(error, "lineno") else "")
        raise UserError(f"In {file}, {name} has a fault: {fault}. Its variables are: {given}.") from None
    if name == "task" and not re.search(r"\{\{[^{}]*question", TEMPLATES[name]):
        raise UserError(f"In {file}, task leaves out the question. Put {{{{ question }}}} in it.")
    return text.strip()
