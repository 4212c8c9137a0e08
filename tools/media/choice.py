"""Which part of a file is to be shown. It goes to the worker as a dict of its fields."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class FrameChoice:
    """With no field set, it is a whole picture, a PDF's first page, or a video where it changes."""

    page: int | None = None
    box: list[float] | None = None
    grid: int | list[Any] | None = None
    moments: Sequence[float] = ()
    """The seconds of a video at which frames are wanted."""
    stretch: Sequence[float] = ()
    """The first and last second of the part of a video that is to be scanned."""

    most_pictures: int = 1
    """How many pictures the model takes at once."""
    scan_seconds: float = 0
    """How long the scan of a video may take."""
    shots: Sequence[Any] = ()
    """What an earlier scan chose, which saves another."""
