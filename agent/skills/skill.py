"""Reads one skill: a folder with a SKILL.md, in the Agent Skills format (agentskills.io/specification).

The format's guide for clients asks for lenience, since skills are written for many programs. So a skill is
refused only if it cannot be used, and fields that mean nothing here are ignored.
"""

import json
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from common import MEGABYTE
from settings import UserError
from tools.files.text import decode

MAIN_FILE = "SKILL.md"
MOST_FILES = 2000
MOST_MB = 32

_NAME = re.compile(r"[^\W_]+(-[^\W_]+)*")  # pdf-forms
_LONGEST_NAME = 100
_HEADER = re.compile(r"\s*---[ \t]*\n(?P<fields>.*?)^[ \t]*---[ \t]*$(?P<body>.*)", re.DOTALL | re.MULTILINE)
# `description: Use when: a form is attached`, with any indented lines that continue it
_UNQUOTED_FIELD = re.compile(r"^(?P<key>[\w-]+):[ \t]+(?P<value>[^\s\"'|>].*(\n[ \t]+\S.*)*)", re.MULTILINE)
_NOT_PARTS_OF_A_SKILL = ("__pycache__", "node_modules", "venv")
_NO_BREAK_SPACE = "\u00a0"  # it comes with text that is copied from a web page
_HEADER_EXAMPLE = "---\nname: my-skill\ndescription: What it does, and when to use it.\n---"


@dataclass(frozen=True)
class Skill:
    """A skill's text and files. It has no path, so it can be sent to another machine."""

    name: str
    description: str
    instructions: str = field(repr=False)
    files: dict[str, bytes] = field(repr=False)
    """All that its folder holds, by paths such as `scripts/check.py`."""
    is_built_in: bool = False
    is_for_the_model: bool = True
    """False if its header has `disable-model-invocation: true`, which is for what only a person may start."""


class _Fault(Exception):
    """What is wrong with a skill, and the fix."""


def read_skill(main_file: Path, is_built_in: bool = False) -> Skill:
    """Return the skill of a SKILL.md. Raise a UserError that names it and the fix, if it cannot be used."""
    folder = main_file.parent
    try:
        files = _read_files(folder.resolve())
        fields, instructions = _split(files.get(main_file.name, b""))
        return Skill(
            name=_name(fields, folder),
            description=_description(fields),
            instructions=instructions,
            files=files,
            is_built_in=is_built_in,
            is_for_the_model=str(fields.get("disable-model-invocation")).lower() != "true",
        )
    except _Fault as fault:
        raise UserError(f"The skill in {folder} cannot be used. {fault}") from None
    except (OSError, RuntimeError) as error:  # the second is for a link that leads to itself
        raise UserError(f"The skill in {folder} cannot be read ({error}). Check that file.") from None


def standard_name(name: str) -> str:
    """Return a name as the format spells it: `PDF forms` and `pdf_forms` become `pdf-forms`."""
    words = re.findall(r"[^\s_-]+", name.lower())
    return "-".join(words)


def visible_children(folder: Path) -> list[Path]:
    """Return what a folder holds, without hidden files, such as .env and .git, and installed packages."""
    children = []
    for path in folder.iterdir():
        if not path.name.startswith(".") and path.name not in _NOT_PARTS_OF_A_SKILL:
            children.append(path)
    return sorted(children, key=lambda path: path.name)


def _read_files(folder: Path) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    total_bytes = 0
    for path in _files_under(folder, [folder]):
        total_bytes += path.stat().st_size
        if total_bytes > MOST_MB * MEGABYTE or len(files) == MOST_FILES:
            raise _Fault(f"It has over {MOST_MB} MB or {MOST_FILES} files. Move out what it does not need.")
        files[path.relative_to(folder).as_posix()] = path.read_bytes()
    return files


def _files_under(folder: Path, entered: list[Path]) -> Iterator[Path]:
    """Yield the files at any depth. `entered` has the real folders on the way here, the skill's own first."""
    skill_folder = entered[0]
    for path in visible_children(folder):
        real = path.resolve()  # this also sees through Windows' junctions
        if not real.is_relative_to(skill_folder):
            name = path.relative_to(skill_folder).as_posix()
            raise _Fault(f"{name} is a link that leads out of its folder. Put a copy in its place.")
        if real.is_file():
            yield path
        elif real.is_dir() and real not in entered:
            yield from _files_under(path, [*entered, real])


def _split(content: bytes) -> tuple[dict[str, Any], str]:
    """Return the fields of a SKILL.md's header, and the instructions below it."""
    text, _ = decode(content)
    parts = _HEADER.match(text)
    if not parts:
        raise _Fault(f"Its {MAIN_FILE} must start with a header between two lines of ---:\n{_HEADER_EXAMPLE}")
    fields = _parse_header(textwrap.dedent(parts["fields"].replace(_NO_BREAK_SPACE, " ")))
    if not isinstance(fields, dict):
        raise _Fault(f"The header of its {MAIN_FILE} has no fields. Write it so:\n{_HEADER_EXAMPLE}")
    return fields, parts["body"].strip()


def _parse_header(header: str) -> Any:
    """Return the header's YAML, with each value as text. A colon in a value needs no quotes."""
    try:
        return yaml.load(header, yaml.BaseLoader)
    except yaml.YAMLError as error:
        first_error = error
    try:
        return yaml.load(_UNQUOTED_FIELD.sub(_with_quotes, header), yaml.BaseLoader)
    except yaml.YAMLError:
        place = ""
        if isinstance(first_error, yaml.MarkedYAMLError) and first_error.problem_mark:
            place = f" at or above line {first_error.problem_mark.line + 2}"
        raise _Fault(
            f"The header of its {MAIN_FILE} is not valid YAML{place}. Check its quotes and indentation."
        ) from None


def _with_quotes(unquoted: re.Match[str]) -> str:
    return f"{unquoted['key']}: {json.dumps(unquoted['value'], ensure_ascii=False)}"


def _name(fields: dict[str, Any], folder: Path) -> str:
    written = fields.get("name") or folder.resolve().name
    name = standard_name(str(written))
    if not _NAME.fullmatch(name) or len(name) > _LONGEST_NAME:
        raise _Fault(
            f"Its name is {written!r}. Use a few words of letters and digits, as in `name: pdf-forms`."
        )
    return name


def _description(fields: dict[str, Any]) -> str:
    description = fields.get("description")
    if not (isinstance(description, str) and description.strip()):
        raise _Fault(
            f"The header of its {MAIN_FILE} needs a line of text such as "
            "`description: What it does, and when to use it.` The model chooses a skill by that."
        )
    return " ".join(description.split())
