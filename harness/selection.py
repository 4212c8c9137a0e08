"""Goes once nothing imports it."""

from harness.options import RunOptions as Selection

__all__ = ["Selection"]
