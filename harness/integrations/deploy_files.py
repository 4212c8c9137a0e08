"""Chooses the files that a Space gets, and says which it does not."""

import os
import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from agent.skills.skill import MAIN_FILE
from common import MEGABYTE
from harness.integrations.deploy_agent import Mentions, OwnAgent, own_agent
from harness.integrations.deploy_clone import Clone, survey, untracked
from harness.integrations.deploy_keys import refuse_keys
from settings import Settings, UserError
from tools.files.text import decode

MOST_MB = 1000
UNUSED = "not named in your agent's code"
ELSEWHERE = "named by a path that the Space will not have"

_ESSENTIAL = ("app.py", "README.md", "requirements.txt")
_READ_BY_BUILDER = ("README.md", "requirements.txt", "pre-requirements.txt", "packages.txt")
_TOP = (*_READ_BY_BUILDER, "CHANGELOG.md", "LICENSE", "pyproject.toml", ".env.example")
_FOLDERS = ("docs", "examples")
_TEXT = (".py", ".yaml", ".yml", ".txt", ".j2", ".html", ".css", ".js", ".md", ".svg")
_DATA = (".json", ".jsonl", ".csv", ".tsv")  # only in packages, whose code may read them
_LONGEST_PATH = 200


@dataclass(frozen=True)
class Upload:
    """What `deploy` would send, exactly as it was checked for keys, and what the user should know first."""

    files: dict[str, bytes]
    variables: dict[str, str]
    data: list[str]  # the files that go along because the user's code, or --include, names them
    untracked: list[str]  # the other files that git does not know
    missed: dict[str, str]  # what the user's code names, and why it stays behind
    left_out: dict[str, str]  # everything else that stays behind, and why


def prepare(root: Path, settings: Settings, include: Sequence[Path] = ()) -> Upload:
    """Choose and read the files to publish. Raise UserError if one holds a key, or the Space would fail."""
    root = root.resolve()
    if not all((root / name).is_file() for name in _ESSENTIAL):
        raise UserError("Run deploy in a clone of gaia-agent: this folder lacks app.py or its companions.")
    agent = own_agent(root, settings)
    included = [path.resolve() for path in include]
    clone = survey(root, settings, included)
    _check_essentials(agent, clone)

    agents_code = {path.relative_to(root).as_posix() for path in agent.code}
    code = {name for name in clone.files if name in agents_code or _is_code_or_docs(name, clone)}
    named = set(agents_code)
    for mentions in agent.mentions:
        named |= _named_files(root, mentions, clone)
    for path in included:
        named |= _included_files(root, path, clone)
    skills_files = _files_of_skills(named, clone)
    named |= skills_files
    code |= {name for name in skills_files & clone.files if name.startswith("skills/")}
    data = (named & clone.files) - code

    files = _read(root, sorted(code | data))
    refuse_keys(files, settings)
    missed = _missed(root, agent, named, clone)
    left_out = _left_out(clone, chosen=code | data)
    return Upload(
        files=files,
        variables=agent.variables,
        data=sorted(data),
        untracked=sorted(code & untracked(root)),
        missed=missed,
        left_out={name: reason for name, reason in left_out.items() if name not in missed},
    )


def _check_essentials(agent: OwnAgent, clone: Clone) -> None:
    """Raise UserError if a file is held back without which the Space would not start."""
    needed = list(_ESSENTIAL)
    for target in agent.variables.values():
        file_name, _, _ = target.partition(":")
        needed.append(file_name)
    for name in needed:
        reason = clone.why_held_back(name)
        if reason:
            raise UserError(f"The Space needs {name}, which is left out ({reason}). Pass --include {name}.")


def _is_code_or_docs(name: str, clone: Clone) -> bool:
    path = PurePosixPath(name)
    folder = path.parts[0]
    if folder == name:
        return name in _TOP or path.suffix == ".py"
    if f"{folder}/__init__.py" in clone.files:
        return path.suffix in _TEXT + _DATA
    return folder in _FOLDERS and path.suffix in _TEXT


def _files_of_skills(named: set[str], clone: Clone) -> set[str]:
    """Return all the files of each skill of which any is named. A skill never uses its hidden ones."""
    files = set()
    for name in clone.files:
        folder, _, file_name = name.rpartition("/")
        if file_name.lower() == MAIN_FILE.lower() and not named.isdisjoint(clone.under(folder)):
            files |= {part for part in clone.under(folder) if "/." not in part.removeprefix(folder)}
    return files


def _included_files(root: Path, path: Path, clone: Clone) -> set[str]:
    """Return the files that a path after --include stands for. Raise UserError if it may not be included."""
    if path == root or not (path.exists() and path.is_relative_to(root)):
        raise UserError(f"--include names {path}, which is not a file or a folder inside this one.")
    name = path.relative_to(root).as_posix()
    reason = clone.why_held_back(name)
    if reason:
        raise UserError(f"{name} cannot be included. Deploy uploads no files of this kind: {reason}.")
    return clone.under(name)


def _named_files(root: Path, mentions: Mentions, clone: Clone) -> set[str]:
    """Return what the texts name, as paths or patterns that start in their own folder or in the clone's."""
    texts = {text.replace("\\", "/") for text in mentions.texts if _may_be_path(text)}
    # "*.txt" is usually meant for some folder, so it does not take every such file from the top one.
    from_the_top = {text for text in texts if "*" not in PurePosixPath(text).parts[0]}
    named = _matches("", from_the_top, texts, clone)
    folder = Path(os.path.normpath(mentions.folder))
    if folder != root and folder.is_relative_to(root):
        named |= _matches(folder.relative_to(root).as_posix(), texts, texts, clone)
    return named


def _may_be_path(text: str) -> bool:
    """Whether a text could name some files, unlike `.`, `/` or the `*s` of f"{count}s", which name any."""
    if "*" in text and not re.search(r"[./\\]", text):
        return False
    return len(text) < _LONGEST_PATH and any(character.isalnum() for character in text)


def _matches(folder: str, patterns: set[str], texts: set[str], clone: Clone) -> set[str]:
    """Return what the patterns name in a folder.

    A subfolder that is named goes whole, unless some of `texts`, the file's strings, name parts of it.
    """
    names = set()
    held_folders = [name for name in clone.held_back if name.endswith("/")]
    for pattern in patterns:
        path = posixpath.normpath(posixpath.join(folder, pattern))
        contents = clone.under(path)
        if "*" in path:
            regex = _as_regex(path)
            names |= {name for name in clone.names() if regex.fullmatch(name)}
        elif path in contents:  # it is a file
            names.add(path)
        elif contents and not PurePosixPath(folder).is_relative_to(path):
            # In a subfolder, "*.txt" may as well be meant for rglob.
            inner_patterns = {re.sub(r"^\*", "**/*", text) for text in texts if ".." not in text}
            named_parts = _matches(path, inner_patterns, texts, clone)
            names |= named_parts or contents
        names |= {held for held in held_folders if path.startswith(held)}
    return names


def _as_regex(pattern: str) -> re.Pattern[str]:
    """Return a path's pattern, in which `*` stands for part of a name and `**/` for any folders."""
    regex = re.escape(pattern)
    regex = re.sub(r"(\\\*){2,}/", "(?:[^/]+/)*", regex)
    regex = re.sub(r"(\\\*)+", "[^/]*", regex)
    return re.compile(regex)


def _missed(root: Path, agent: OwnAgent, named: set[str], clone: Clone) -> dict[str, str]:
    """Return what the user's code names but the Space will not have, with why."""
    missed = {}
    for name in named - clone.files:
        reason = clone.why_held_back(name)
        if reason:
            missed[name] = reason
    for mentions in agent.mentions:
        for text in mentions.texts:
            if _may_be_path(text) and _names_file_elsewhere(root, mentions.folder, text):
                missed[text] = ELSEWHERE
    return missed


def _names_file_elsewhere(root: Path, folder: Path, text: str) -> bool:
    """Whether a text names a file or skills of this machine by their whole path, or outside the clone."""
    if text.replace("\\", "/").startswith("//"):  # Windows would log in to that host to look
        return False
    for start in (root, folder):
        path = Path(os.path.normpath(start / text))
        is_elsewhere = Path(text).is_absolute() or not path.is_relative_to(root)
        # Path.is_file would raise an error for a name that is too long, or a folder that is closed to us.
        if is_elsewhere and (os.path.isfile(path) or _holds_skills(path)):  # noqa: PTH113
            return True
    return False


def _holds_skills(folder: Path) -> bool:
    try:
        return any(folder.glob(MAIN_FILE)) or any(folder.glob(f"*/{MAIN_FILE}"))
    except (OSError, ValueError):
        return False


def _left_out(clone: Clone, chosen: set[str]) -> dict[str, str]:
    """Return all that is not chosen, with why. A folder of which nothing is chosen stands for its files."""
    used_folders: set[PurePosixPath] = set()
    for name in chosen:
        used_folders.update(PurePosixPath(name).parents)
    reasons = dict.fromkeys(clone.files - chosen, UNUSED) | clone.held_back

    left_out: dict[str, str] = {}
    for name, reason in reasons.items():
        unused_folders = [folder for folder in PurePosixPath(name).parents if folder not in used_folders]
        if unused_folders:
            outermost = unused_folders[-1]
            left_out.setdefault(f"{outermost}/", reason)
        else:
            left_out[name] = reason
    return left_out


def _read(root: Path, names: list[str]) -> dict[str, bytes]:
    """Read the files. Those that Linux runs or builds from lose what Windows adds; data stays as it is."""
    total_bytes = sum((root / name).stat().st_size for name in names)
    if total_bytes > MOST_MB * MEGABYTE:
        raise UserError(f"That is over {MOST_MB} MB. Put your largest data in .gitignore to leave it out.")
    files = {}
    for name in names:
        content = (root / name).read_bytes()
        if name in _READ_BY_BUILDER:
            text, _ = decode(content)
            content = text.encode()
        elif name.endswith((".py", ".sh")) or content.startswith(b"#!"):
            content = content.replace(b"\r\n", b"\n")
        files[name] = content
    return files
