"""Renders prompts.yaml. A variable that a template names and is not given is an error."""

import functools
from pathlib import Path

import jinja2
import yaml

from settings import UserError

_FILE = Path(__file__).with_name("prompts.yaml")
_JINJA = jinja2.Environment(undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True)
_compile = functools.cache(_JINJA.from_string)

try:
    TEMPLATES: dict[str, str] = yaml.safe_load(_FILE.read_text(encoding="utf-8"))
except yaml.YAMLError as error:
    raise UserError(f"{_FILE} is not valid YAML. Check its indentation: {error}") from None


def render(name: str, /, **values: object) -> str:
    try:
        return _compile(TEMPLATES[name]).render(values).strip()
    except jinja2.TemplateError as error:
        given = ", ".join(values) or "none"
        raise UserError(f"In {_FILE}, {name} has a fault: {error}. Its variables are: {given}.") from None
