"""Links to a user's files. routes.py serves them, to that user alone."""

from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode

from ui.users import User

_PICTURE_ENDINGS = (".png", ".jpg", ".jpeg", ".gif", ".webp")


@dataclass(frozen=True)
class FileLink:
    name: str
    url: str
    """It is empty if the file is not there."""

    @property
    def is_picture(self) -> bool:
        return is_picture(self.name)


def is_picture(name: str) -> bool:
    return name.lower().endswith(_PICTURE_ENDINGS)


def file_link(user: User, path: Path, name: str) -> FileLink:
    """Return a link to a file in the user's folder. It is shown as `name`, which may have folders in it."""
    runs_dir = user.settings.runs_dir
    if not (path.is_relative_to(runs_dir) and path.is_file()):
        return FileLink(name, url="")
    _, _, saved_name = name.rpartition("/")
    query = urlencode({"file": path.relative_to(runs_dir).as_posix(), "name": saved_name})
    return FileLink(name, f"download?{query}")
