"""Where tasks and their attachments come from. `open_source` is the way in.

course.py, gaia.py, hub.py and local.py each make one kind of Source. A file of questions is read in three
steps: tables.py finds its rows, ../columns.py says which column holds what, and rows.py makes the tasks.
"""

import contextlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from harness.sources.course import open_course, open_practice
from harness.sources.gaia import open_gaia
from harness.sources.hub import HUB_PREFIX, open_hub
from harness.sources.local import own_question, question_file
from harness.sources.source import Source
from harness.sources.without_course import leave_course_out
from settings import Settings, UserError

__all__ = ["NAMED", "Source", "check_source", "open_source", "own_question"]

NAMED = ("course", "practice", "gaia", "arithmetic")
_ARITHMETIC_FILE = Path(__file__).with_name("arithmetic.jsonl")


@contextlib.contextmanager
def open_source(
    name: str,
    settings: Settings,
    split: str | None = None,
    revision: str | None = None,
    without_course: bool = False,
) -> Iterator[Source]:
    """Open one of NAMED, a Hub dataset or a question file.

    `name` can be any path on this machine, so it must never come from a stranger.
    """
    if without_course and name != "gaia":
        raise UserError(f"--without-course is for GAIA, and not for {name}. Use --source gaia.")
    if without_course:
        yield leave_course_out(open_gaia(settings, split, revision))
    elif name == "course":
        yield open_course(settings)
    elif name == "practice":
        with open_practice(settings) as source:
            yield source
    elif name == "gaia":
        yield open_gaia(settings, split, revision)
    elif name == "arithmetic":
        source = question_file(_ARITHMETIC_FILE, settings)
        yield replace(source, name=name)
    elif name.startswith(HUB_PREFIX):
        yield open_hub(name, settings, split, revision)
    else:
        check_source(name)
        yield question_file(Path(name), settings, settings.dataset_columns)


def check_source(name: str) -> None:
    """Raise UserError if `open_source` would not know this name. Nothing is opened or downloaded."""
    if name in NAMED or name.startswith(HUB_PREFIX) or Path(name).is_file():
        return
    raise UserError(
        f"There is no source {name}. Use {', '.join(NAMED)}, a question file's path, "
        "or hf:OWNER/NAME for a dataset on the Hub."
    )
