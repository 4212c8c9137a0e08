"""Renders prompts.yaml and prompts_small.yaml. A variable that is not given is an error."""

import functools
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2
import yaml

from settings import UserError

_FILE = Path(__file__).parents[1] / "prompts.yaml"
_SMALL_FILE = _FILE.parent / "stages" / "prompts_small.yaml"
_JINJA = jinja2.Environment(undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True)
_SHOWS_THE_QUESTION = re.compile(r"\{\{[^{}]*question")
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
    text = fill(name, template(name), values)
    if name == "task" and not _SHOWS_THE_QUESTION.search(template(name)):
        raise UserError(f"In {_FILE}, task leaves out the question. Put {{{{ question }}}} in it.")
    return text


def template(name: str) -> str:
    """Return the text of a template, or raise a UserError if an edit has removed it."""
    found: Any = TEMPLATES
    for key in name.split("."):
        if key not in found:
            raise UserError(f"{_file_of(name)} has no {name}. Put it back.")
        found = found[key]
    return str(found)


def fill(name: str, text: str, values: Mapping[str, object]) -> str:
    """Fill in a template's text. Its name is for the message that reports a fault in it."""
    try:
        return _compile(text).render(values).strip()
    except jinja2.TemplateError as error:
        fault = str(error).rstrip(".")
        if isinstance(error, jinja2.TemplateSyntaxError):
            fault += f", in its line {error.lineno}"
        variables = ", ".join(values) or "none"
        raise UserError(
            f"In {_file_of(name)}, {name} has a fault: {fault}. Its variables are: {variables}."
        ) from None


def _file_of(name: str) -> Path:
    if name.startswith("small."):
        return _SMALL_FILE
    return _FILE
