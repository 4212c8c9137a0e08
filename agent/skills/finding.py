"""Gathers an agent's skills: the built-in ones, those of SKILLS_DIR, and those of `skills=`."""

import contextlib
from collections.abc import Iterator, Sequence
from contextvars import ContextVar
from pathlib import Path

from agent.skills.skill import MAIN_FILE, Skill, read_skill, visible_children
from settings import Settings, UserError

BUILT_IN = Path(__file__).parents[2] / "skills"
_DEEPEST_LEVEL = 4  # collections sort their skills into folders by topic

_received: ContextVar[tuple[Skill, ...] | None] = ContextVar("received", default=None)


def find_skills(settings: Settings, folders: Sequence[Path] = ()) -> tuple[Skill, ...]:
    """Return the skills by name. One in `folders` replaces one in SKILLS_DIR, and both a built-in one."""
    received = _received.get()
    if received is not None:
        return received

    by_name = _read_all(main_files(BUILT_IN), is_built_in=True)
    if settings.skills_dir:
        by_name |= _read_all(_required_main_files(settings.skills_dir, "SKILLS_DIR"))
    given = []
    for folder in folders:
        given += _required_main_files(folder, "skills=")
    by_name |= _read_all(given)
    return tuple(by_name[name] for name in sorted(by_name) if by_name[name].is_for_the_model)


@contextlib.contextmanager
def using(skills: tuple[Skill, ...]) -> Iterator[None]:
    """Give each agent that is made meanwhile these skills. A worker does not have their folders."""
    token = _received.set(skills)
    try:
        yield
    finally:
        _received.reset(token)


def check_skills(folder: Path) -> list[Path]:
    """Return a folder's `main_files`. Raise UserError if one of its skills cannot be used."""
    files = main_files(folder)
    _read_all(files)
    return files


def main_files(folder: Path, level: int = 0) -> list[Path]:
    """Return the SKILL.md of a skill's folder, or those of the skills in a folder of skills."""
    if not folder.is_dir() or level > _DEEPEST_LEVEL:
        return []
    try:
        children = visible_children(folder)
    except OSError as error:
        raise UserError(f"{folder} cannot be searched for skills ({error.strerror}).") from None
    for path in children:
        if path.name.lower() == MAIN_FILE.lower():
            return [path]
    found = []
    for path in children:
        if path.name.lower() in ("skill.md.txt", "skill.md.md"):  # Windows hides the last extension
            raise UserError(f"The skill in {folder} cannot be used. Rename {path.name} to {MAIN_FILE}.")
        found += main_files(path, level + 1)
    return found


def _required_main_files(folder: Path, named_by: str) -> list[Path]:
    folder = folder.expanduser()
    if not folder.is_dir():
        raise UserError(
            f"{named_by} names {folder}, which is not a folder. "
            f"Name one that holds a {MAIN_FILE}, or a folder of those."
        )
    found = main_files(folder)
    if not found:
        raise UserError(
            f"{named_by} names {folder}, which holds no skill. "
            f"Put a {MAIN_FILE} in it. A hidden folder, such as .agents/skills, must be named itself."
        )
    return found


def _read_all(files: list[Path], is_built_in: bool = False) -> dict[str, Skill]:
    """Return the skills by name. Raise UserError if two that differ have the same one."""
    skills: dict[str, Skill] = {}
    folders: dict[str, Path] = {}
    for file in files:
        skill = read_skill(file, is_built_in)
        if skills.setdefault(skill.name, skill) != skill:
            raise UserError(
                f"The skills in {folders[skill.name]} and {file.parent} are both named {skill.name}. "
                f"Change the name in one {MAIN_FILE}."
            )
        folders[skill.name] = file.parent
    return skills
