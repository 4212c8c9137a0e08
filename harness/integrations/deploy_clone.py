"""Sorts the files of a clone into those that could be published, and those that are held back."""

import os
import re
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from common import MEGABYTE
from settings import Settings
from tools.files.text import decode

LARGEST_FILE_MB = 100

# Why a file or a folder is held back. `--include` overrules only the last two.
NEVER = "keys, runs or GAIA's data"
LINK = "links"
TOO_LARGE = f"over {LARGEST_FILE_MB} MB"
IGNORED = "in .gitignore"
PRIVATE = "hidden, or named like a login"

_MADE_BY_TOOLS = re.compile(r"\.git|\.gradio|\.hypothesis|\.\w+_cache|__pycache__|.*\.egg-info|\.DS_Store")
_DOTENV = re.compile(r"(?i).*\.env|\.env\..*")
_LOGIN = re.compile(
    r"""
    (.*[-_.])? (cookies?|credentials?|passwords?|secrets?|token) ([-_.].*)?  # as in client_secret_1.json
    \.(json|txt|ya?ml|toml|csv|pickle)
    | credentials | secrets
    | id_(rsa|ecdsa|ed25519)      # SSH's keys
    | .*\.(key|pem|p12|pfx|kdbx)  # other private keys, and KeePass
    """,
    re.VERBOSE | re.IGNORECASE,
)


@dataclass
class Clone:
    """A clone's files, by their names with forward slashes. A folder's name ends with a slash."""

    files: set[str] = field(default_factory=set)
    held_back: dict[str, str] = field(default_factory=dict)  # each with its reason

    def names(self) -> set[str]:
        """Return the names of all its files, and of all that is held back."""
        return self.files | self.held_back.keys()

    def under(self, name: str) -> set[str]:
        """Return the file of this name, or all that the folder of this name holds, held back or not."""
        return {other for other in self.names() if other == name or other.startswith(f"{name}/")}

    def why_held_back(self, name: str) -> str:
        """Return why a file is held back, itself or with its folder, or "" if it is not."""
        for held, reason in self.held_back.items():
            if PurePosixPath(name).is_relative_to(held):
                return reason
        return ""


def survey(root: Path, settings: Settings, included: Sequence[Path]) -> Clone:
    """Look at every file under `root`, but not into a folder that is held back or that a tool made."""
    clone = Clone()
    gitignore = _Gitignore(root)
    data_folders = [folder.resolve() for folder in (settings.runs_dir, settings.gaia_dir) if folder]
    included_though_ignored = [path for path in included if gitignore.covers(path)]

    def reason_for(path: Path) -> str:
        if path in data_folders:
            return NEVER
        is_overruled = any(path.is_relative_to(wanted) for wanted in included_though_ignored)
        return _reason(path, is_ignored=gitignore.covers(path) and not is_overruled)

    def visit(path: Path, parents_reason: str) -> None:
        reason = reason_for(path) or parents_reason
        may_be_included = reason in (IGNORED, PRIVATE)
        if may_be_included and path in included:
            reason = ""
        holds_included = may_be_included and any(path in wanted.parents for wanted in included)
        name = path.relative_to(root).as_posix()
        if reason and not holds_included:
            if path.is_dir():
                name += "/"
            clone.held_back[name] = reason
        elif path.is_dir():
            for child in _children(path):
                visit(child, reason)
        elif path.is_file():
            clone.files.add(name)

    for path in _children(root):
        visit(path, "")
    return clone


def untracked(root: Path) -> set[str]:
    """Return the files that git neither tracks nor ignores. There are none if git cannot say."""
    return _git_others(root) or set()


def edited(root: Path) -> set[str]:
    """Return the files that are new or changed since the clone was made or pulled, as far as git can say."""
    changed = _git_names(root, "diff", "-z", "--name-only", "--merge-base", "@{upstream}") or set()
    return changed | untracked(root)


def _children(folder: Path) -> list[Path]:
    """Return what a folder holds, without caches and virtual environments."""
    children = [path for path in folder.iterdir() if not _MADE_BY_TOOLS.fullmatch(path.name)]
    return [path for path in children if not any(path.glob("pyvenv.cfg"))]


def _reason(path: Path, is_ignored: bool) -> str:
    """Return why a file or a folder is held back, or nothing."""
    if path.is_symlink() or path.resolve() != path:  # the second finds Windows' junctions
        return LINK
    if path.name == ".env.example":
        return ""
    if _DOTENV.fullmatch(path.name) or (path.is_dir() and _holds_questions(path)):
        return NEVER
    if path.is_file() and path.stat().st_size > LARGEST_FILE_MB * MEGABYTE:
        return TOO_LARGE
    if path.name.startswith(".") or _LOGIN.fullmatch(path.name):
        return PRIVATE
    if is_ignored:
        return IGNORED
    return ""


def _holds_questions(folder: Path) -> bool:
    """Whether a folder is a run, or a split of GAIA, whose questions may not be posted."""
    is_split = folder.name in ("validation", "test") and any(folder.glob("metadata.*"))
    return is_split or any(folder.glob("run.json"))


class _Gitignore:
    """What .gitignore covers. Git is asked, but a downloaded ZIP has no repository, and its owner no git."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._listed = _git_others(root, "--ignored", "--directory")
        self._patterns: list[str] = []
        if self._listed is None and (root / ".gitignore").is_file():
            text, _ = decode((root / ".gitignore").read_bytes())
            self._patterns = [line.strip() for line in text.splitlines() if not line.startswith("#")]

    def covers(self, path: Path) -> bool:
        """Whether a file or a folder of the clone is ignored, itself or as a part of a folder."""
        while self._root in path.parents:
            name = path.relative_to(self._root).as_posix()
            if self._lists(PurePosixPath(name)):
                return True
            path = path.parent
        return False

    def _lists(self, path: PurePosixPath) -> bool:
        """Whether this very path is ignored, whatever its folders are."""
        if self._listed is not None:
            return str(path) in self._listed or f"{path}/" in self._listed
        for pattern in reversed(self._patterns):  # the last one that matches decides
            glob = pattern.removeprefix("!").removeprefix("**/")
            if glob.strip("./") and ("/" / path).match(glob):
                return not pattern.startswith("!")
        return False


def _git_others(root: Path, *options: str) -> set[str] | None:
    """Return the files that git does not track, or None if git cannot say."""
    return _git_names(root, "ls-files", "-z", "--others", "--exclude-standard", *options)


def _git_names(root: Path, *arguments: str) -> set[str] | None:
    """Return the files that a git command lists, or None if this is no repository or the command fails."""
    if not (root / ".git").exists():
        return None
    try:
        listed = subprocess.run(["git", *arguments], cwd=root, capture_output=True, check=True).stdout
    except (OSError, subprocess.SubprocessError):
        return None
    return set(os.fsdecode(listed).split("\0"))
