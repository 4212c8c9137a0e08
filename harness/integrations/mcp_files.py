"""Decides which of the user's files an MCP client may have read.

The client is a model, which a web page can talk into asking for anything. So it gets only the folders that
were opened to it, and within those nothing that is hidden or holds a key.
"""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from common import MEGABYTE
from settings import Settings, UserError

_MOST_BYTES_SEARCHED = 5 * MEGABYTE
_KEY_FILE = re.compile(r"(?i).*\.(?:env|pem|key|p12|pfx|ppk|kdbx)|id_(?:rsa|dsa|ecdsa|ed25519)")


def path_of(file_uri: str) -> Path:
    """Return the path in a URI such as `file:///C:/My%20work`, as a client names its folders."""
    parts = urlsplit(file_uri)
    if parts.netloc not in ("", "localhost"):
        return Path(f"//{parts.netloc}{url2pathname(parts.path)}")
    return Path(url2pathname(parts.path.replace("%3A", ":", 1)))  # VS Code escapes the drive's colon


def is_too_wide(folder: Path) -> bool:
    """Whether a folder is a whole drive, or holds the user's home. Clients start servers in such places."""
    return folder.parent == folder or Path.home().resolve().is_relative_to(folder)


def checked_path(name: str, base: Path, open_folders: Sequence[Path], settings: Settings) -> Path:
    """Return the file that a client names, with `base` before a relative name, or raise a UserError."""
    path = Path(name).expanduser()
    if name.lower().startswith("file:"):
        path = path_of(name)
    path = Path(os.path.abspath(base / path))  # noqa: PTH100

    # On Windows, merely resolving //host/share would log in to that host as the user.
    drives = {folder.drive.lower() for folder in open_folders}
    if not path.drive.startswith("\\\\") or path.drive.lower() in drives:
        path = path.resolve()  # so that a link cannot lead out
    ways_in = [path.relative_to(folder) for folder in open_folders if path.is_relative_to(folder)]
    if not ways_in:
        folders = ", ".join(map(str, open_folders)) or "none"
        raise UserError(
            f"{name} is outside the folders that this server may read ({folders}). "
            "The user can add one with --allow FOLDER, in the server's arguments."
        )
    if all(_is_hidden(relative) for relative in ways_in) or _may_hold_keys(path, settings):
        raise UserError(f"{name} is hidden or may hold keys, so this server does not read it.")
    if not path.is_file():
        raise UserError(f"{name} is not a file. Give its full path.")
    return path


def _is_hidden(relative: Path) -> bool:
    return any(part.startswith(".") for part in relative.parts)


def _may_hold_keys(path: Path, settings: Settings) -> bool:
    """Whether it is named like a file of keys, or has one of ours, as a copy of .env does."""
    if _KEY_FILE.fullmatch(path.name):
        return True
    if settings.mcp_config and path == Path(settings.mcp_config).resolve():
        return True
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return bool(settings.redactor().finds(file.read(_MOST_BYTES_SEARCHED)))
