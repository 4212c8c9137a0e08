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
from settings import Settings
from tools.support.context import safe_name

_DIGEST_CHARS = 6


def default_folder(
    source: str, settings: Settings, split: str | None = None, without_course: bool = False
) -> RunFolder:
    """Return the folder of a source's run. It is the same each time, so that the run resumes."""
    name = _folder_name(source, split)
    if without_course:
        name += "-without-course"
    return RunFolder(settings.runs_dir / safe_name(name))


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
