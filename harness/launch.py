"""Goes once nothing imports it."""

from typing import Any

from harness.folders import default_folder, new_folder
from harness.running import Run
from harness.solvers import open_agent

__all__ = ["default_folder", "new_folder", "open_agent", "run_source"]


def run_source(name: str, folder: Any, settings: Any, options: Any, listener: Any, stop: Any) -> str | None:
    return Run(folder, options.but(source=name), listener, stop).execute(settings)
