"""A sweep in the Runs tab: its table, and a grid of its questions by its runs."""

import functools
from pathlib import Path

from harness.reports import sweep_report
from harness.reports.sweep_summary import GridLine, SweepRun, question_grid, read_sweep_summary
from harness.store.sweep_folder import SweepFolder
from ui import question_list
from ui.templating import render
from ui.users import User
from ui.wording import explain

_MOST_CELLS = 3000
"""A larger grid makes the page slow. The questions on which the runs differ are kept first."""


def draw(user: User, name: str, title: str) -> str:
    """Return the HTML of one of the user's sweeps."""
    sweep = user.find_sweep(name)
    runs, grid = _read(sweep.path, sweep.version())
    differing_first = sorted(grid, key=lambda line: not line.differs)
    return render(
        "sweep",
        name=name,
        title=title,
        runs=runs,
        parts=sweep_report.table_parts(runs),
        notes=[explain(user, note) for note in sweep_report.notes(runs)],
        grid=differing_first[: _MOST_CELLS // max(len(runs), 1)],
        question_count=len(grid),
        differing_count=sum(line.differs for line in grid),
        selected=(user.state.run, user.state.run_task),
        make_key=question_list.make_key,
    )


@functools.lru_cache(maxsize=4)
def _read(path: Path, _version: object) -> tuple[list[SweepRun], list[GridLine]]:
    """Return a sweep's figures. They are worked out again only when its version changes."""
    sweep = SweepFolder(path)
    runs = read_sweep_summary(sweep)
    return runs, question_grid(sweep, runs)
