"""Runs a grid of settings over the same tasks. Each combination is an ordinary run, so a sweep resumes."""

import contextlib
import threading

from agent.runtime.my_agent import with_agents_settings
from harness.listener import Listener
from harness.options import RunOptions
from harness.reports.summary import summarize
from harness.reports.sweep_report import SweepRun, save_report
from harness.running import Run, count_repeats, open_source_like
from harness.same_settings import Beginning
from harness.scorers import open_scorer
from harness.store import run_info
from harness.store.run_folder import RunFolder
from harness.sweep_file import Sweep
from settings import Settings, UserError


def run_sweep(sweep: Sweep, listener: Listener, stop: threading.Event) -> list[SweepRun]:
    """Run or resume each combination, and write the report. One that pauses does not hold up the others."""
    for label in sweep.runs:
        _check_unchanged(sweep, label)
    options = sweep.options
    scored_like = sweep.first_begun() or RunFolder(sweep.out)
    scorer = open_scorer(options.scorer, options.judge_model, scored_like, sweep.shared, stop)

    results = []
    for number, (label, settings) in enumerate(sweep.runs.items(), 1):
        folder = sweep.folder(label)
        problem: str | None = None
        if not stop.is_set():
            listener.announce(f"Run {number} of {len(sweep.runs)}: {label}")
            # A second try that depends on spare quota would favour the first run.
            run = Run(folder, options.but(double_check=settings.second_try == "on"), listener, stop)
            try:
                problem = run.execute(settings, scorer=scorer, like=sweep.begun_on_same_data(label))
            except UserError as error:
                problem = str(error)
        summary = summarize(folder) if folder.exists() else None
        results.append(SweepRun(label=label, folder=folder.path.name, summary=summary, problem=problem))
    save_report(results, sweep.out)
    return results


def _check_unchanged(sweep: Sweep, label: str) -> None:
    """Raise UserError if a run has answers that were not made as the sweep's file now asks."""
    folder = sweep.folder(label)
    beginning = Beginning.of(folder)
    if not beginning:
        return
    settings = with_agents_settings(sweep.runs[label])
    needed = [change.as_yaml() for change in beginning.changes(settings)]
    if count_repeats(folder, sweep.options) > (sweep.options.repeats or 1):
        needed.append(f"repeats: {len(folder.repeats())}, or more")
    left_out = _tasks_left_out(folder, sweep.options, settings)
    if left_out:
        needed.append(f"a limit, level, index and id that keep its task {left_out[0]}")
    if needed:
        raise beginning.refusal(
            f"Nothing was run, since the sweep's runs would not be comparable. {label} began with:",
            needed,
            "Put that in the file, or give the sweep another --out to keep your changes.",
        )


def _tasks_left_out(folder: RunFolder, options: RunOptions, settings: Settings) -> list[str]:
    """Return the ids of a run's tasks that a new run would not get. Raise UserError if its source differs."""
    with contextlib.ExitStack() as stack:
        try:
            source = stack.enter_context(open_source_like(folder, options, settings))
            available = source.tasks()
        except UserError:  # each run reports this itself, or goes on with the tasks that it has
            return []
        run_info.check_source(folder, source.name, source.dataset)
    chosen_ids = {task.task_id for task in options.filter(available)}
    other_ids = {task.task_id for task in available} - chosen_ids
    return [task.task_id for task in folder.each_task() if task.task_id in other_ids]
