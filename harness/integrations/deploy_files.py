"""Chooses the files that a Space gets, and says which it does not."""

import os
import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from harness.integrations.deploy_agent import Mentions, own_agent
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
    own = own_agent(root, settings)
    included = [path.resolve() for path in include]
    clone = survey(root, settings, included)
    for name in (*_ESSENTIAL, *(value.partition(":")[0] for value in own.variables.values())):
        if reason := _why_held_back(name, clone):
            raise UserError(f"The Space needs {name}, which is left out ({reason}). Pass --include {name}.")

    code = {name for name in clone.files if _is_code_or_docs(name, clone)}
    named = {path.relative_to(root).as_posix() for path in own.code}
    code |= named & clone.files
    for mentions in own.mentions:
        named |= _named_files(root, mentions, clone)
    for path in included:
        named |= _included_files(root, path, clone)
    data = (named & clone.files) - code

    files = _read(root, sorted(code | data))
    refuse_keys(files, settings)
    missed = {name: _why_held_back(name, clone) for name in named - clone.files}
    missed = {name: reason for name, reason in missed.items() if reason}
    for mentions in own.mentions:
        missed |= dict.fromkeys(_paths_elsewhere(root, mentions), ELSEWHERE)
    left_out = {name: reason for name, reason in _left_out(clone, code | data).items() if name not in missed}
    return Upload(files, own.variables, sorted(data), sorted(code & untracked(root)), missed, left_out)


def _is_code_or_docs(name: str, clone: Clone) -> bool:
    path = PurePosixPath(name)
    folder = path.parts[0]
    if folder == name:
        return name in _TOP or path.suffix == ".py"
    if f"{folder}/__init__.py" in clone.files:
        return path.suffix in _TEXT + _DATA
    return folder in _FOLDERS and path.suffix in _TEXT


def _why_held_back(name: str, clone: Clone) -> str:
    """Return why a file is held back, itself or with its folder, or nothing."""
    for held, reason in clone.held_back.items():
        if PurePosixPath(name).is_relative_to(held):
            return reason
    return ""


def _included_files(root: Path, path: Path, clone: Clone) -> set[str]:
    if path == root or not (path.exists() and path.is_relative_to(root)):
        raise UserError(f"--include names {path}, which is not a file or a folder inside this one.")
    name = path.relative_to(root).as_posix()
    if reason := _why_held_back(name, clone):
        raise UserError(f"{name} cannot be included. Deploy uploads no files of this kind: {reason}.")
    return _under(name, clone)


def _named_files(root: Path, mentions: Mentions, clone: Clone) -> set[str]:
    """Return what the texts name, as paths or patterns that start in their own folder or in the clone's."""
    texts = {text.replace("\\", "/") for text in mentions.texts if _may_be_path(text)}
    # "*.txt" is usually meant for some folder, so it does not take every such file from the top one.
    named = _matches("", {text for text in texts if "*" not in PurePosixPath(text).parts[0]}, texts, clone)
    folder = Path(os.path.normpath(mentions.folder))
    if folder != root and folder.is_relative_to(root):
        named |= _matches(folder.relative_to(root).as_posix(), texts, texts, clone)
    return named


def _may_be_path(text: str) -> bool:
    """Whether a text could name some files, unlike `.`, `/` or the `*s` of f"{count}s", which name any."""
    if "*" in text and not re.search(r"[./\\]", text):
        return False
    return len(text) < 200 and any(character.isalnum() for character in text)


def _matches(folder: str, patterns: set[str], texts: set[str], clone: Clone) -> set[str]:
    """Return what the patterns name in a folder. A subfolder goes whole, unless texts name parts of it."""
    found = set()
    for pattern in patterns:
        path = posixpath.normpath(posixpath.join(folder, pattern))
        inside = _under(path, clone)
        if "*" in path:
            found |= set(filter(_as_regex(path).fullmatch, (*clone.files, *clone.held_back)))
        elif path in inside:
            found.add(path)
        elif inside and not PurePosixPath(folder).is_relative_to(path):
            # There, "*.txt" may as well be meant for rglob.
            inner = {re.sub(r"^\*", "**/*", text) for text in texts if ".." not in text}
            found |= _matches(path, inner, texts, clone) or inside
        found |= {held for held in clone.held_back if held.endswith("/") and path.startswith(held)}
    return found


def _as_regex(pattern: str) -> re.Pattern[str]:
    """Return a path's pattern, in which `*` stands for part of a name and `**/` for any folders."""
    escaped = re.sub(r"(\\\*){2,}/", "(?:[^/]+/)*", re.escape(pattern))
    return re.compile(re.sub(r"(\\\*)+", "[^/]*", escaped))


def _under(name: str, clone: Clone) -> set[str]:
    """Return the file of this name, or all that the folder of this name holds, even if it is held back."""
    return {one for one in (*clone.files, *clone.held_back) if one == name or one.startswith(f"{name}/")}


def _paths_elsewhere(root: Path, mentions: Mentions) -> list[str]:
    """Return the texts that name a file of this machine by its whole path, or from outside the clone."""
    found = []
    for text in filter(_may_be_path, mentions.texts):
        if text.replace("\\", "/").startswith("//"):  # Windows would log in to that host to look
            continue
        paths = [Path(os.path.normpath(folder / text)) for folder in (root, mentions.folder)]
        outside = [path for path in paths if Path(text).is_absolute() or not path.is_relative_to(root)]
        if any(map(os.path.isfile, outside)):
            found.append(text)
    return found


def _left_out(clone: Clone, chosen: set[str]) -> dict[str, str]:
    """Return all that is not chosen, with why. A folder of which nothing is chosen stands for its files."""
    used_folders = {folder for name in chosen for folder in PurePosixPath(name).parents}
    left_out: dict[str, str] = {}
    for name, reason in (dict.fromkeys(clone.files - chosen, UNUSED) | clone.held_back).items():
        unused_folders = [folder for folder in PurePosixPath(name).parents if folder not in used_folders]
        if unused_folders:
            left_out.setdefault(f"{unused_folders[-1]}/", reason)
        else:
            left_out[name] = reason
    return left_out


def _read(root: Path, names: list[str]) -> dict[str, bytes]:
    """Read the files. Those that Linux runs or builds from lose what Windows adds; data stays as it is."""
    if sum((root / name).stat().st_size for name in names) > MOST_MB * 2**20:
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
