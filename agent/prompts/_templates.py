"""Renders prompts.yaml. A variable that a template names and is not given is an error."""

import functools
from pathlib import Path

import jinja2
import yaml

TEMPLATES: dict[str, str] = yaml.safe_load(
    Path(__file__).with_name("prompts.yaml").read_text(encoding="utf-8")
)
_JINJA = jinja2.Environment(undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True)
_compile = functools.cache(_JINJA.from_string)


def render(name: str, /, **values: object) -> str:
    return _compile(TEMPLATES[name]).render(values).strip()
