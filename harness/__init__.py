"""Many questions: where they come from, how they are run, and where the results are kept."""

from harness.sources import load_tasks

__all__ = ["load_tasks"]
