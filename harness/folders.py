"""Where a run is kept when the user names no folder."""

import hashlib
import os
import re
from pathlib import Path

from common import new_run_name
from harness.sources import NAMED
from harness.sources.gaia import DEFAULT_SPLIT
from harness.sources.hub import HUB_PREFIX
from harness.store.run_folder import RunFolder
from harness.store.upgrade import name_without_marks
from settings import Settings

_DIGEST_CHARS = 6
_NAME_CHARS = 60


def default_folder(
    source: str, settings: Settings, split: str | None = None, without_course: bool = False
) -> RunFolder:
    """Return the folder of a source's run. It is the same each time, so that the run resumes."""
    name = _folder_name(source, split)
    if without_course:
        name += "-without-course"
    return RunFolder(settings.runs_dir / name_without_marks(name))


def folder_like(original: RunFolder, settings: Settings) -> RunFolder:
    """Return the folder of a run that is made like another. It is the same each time, so that it resumes."""
    path = original.path.resolve()
    identity = f"{path} {original.info()['started']}"  # another run may take the same place later
    digest = hashlib.sha256(os.fsencode(identity)).hexdigest()
    name = f"like-{path.name[:_NAME_CHARS]}-{digest[:_DIGEST_CHARS]}"
    return RunFolder(settings.runs_dir / name_without_marks(name))


def new_folder(settings: Settings, group: str = "asked") -> RunFolder:
    """Return a new folder, for a question that is never resumed."""
    return RunFolder(settings.runs_dir / group / new_run_name())


def _folder_name(source: str, split: str | None) -> str:
    if source == "gaia":
        return f"gaia-{split or DEFAULT_SPLIT}"
    if source.startswith(HUB_PREFIX):
        words = re.findall(r"[\w.]+", f"{source} {split or ''}")
        return "-".join(words)
    if source in NAMED:
        return source
    # Two files of one name in different folders must not resume each other's run.
    file = Path(source)
    digest = hashlib.sha256(os.fsencode(file.resolve())).hexdigest()
    return f"{file.stem}-{digest[:_DIGEST_CHARS]}"
