"""Answers the same tasks with each of several settings. Each is an ordinary run, so a sweep resumes."""

import contextlib
import threading

from agent.models import catalogue
from agent.runtime import my_agent
from harness import made_with
from harness.listener import Listener
from harness.options import RunOptions
from harness.reports.sweep_report import save_report
from harness.reports.sweep_summary import SweepRun, summarize_sweep
from harness.running import Run, count_repeats, open_source_like
from harness.same_settings import Beginning
from harness.scorers import Scorer, open_scorer
from harness.store import run_info
from harness.store.run_folder import RunFolder
from harness.store.sweep_folder import SweepEntry, SweepFolder
from harness.sweep_file import Sweep
from settings import Settings, UserError
from tools.web import search


def run_sweep(sweep: Sweep, listener: Listener, stop: threading.Event) -> list[SweepRun]:
    """Run or resume each of the runs, and write the report. One that pauses does not hold up the others."""
    for label in sweep.runs:
        _check_can_start(sweep, label)
        _check_unchanged(sweep, label)
    _check_tasks(sweep)
    _warn_of_equal_runs(sweep, listener)
    options = sweep.options.but(sweep_file=made_with.sweep_file(sweep.file, list(sweep.runs.values())))
    scored_like = sweep.first_begun() or RunFolder(sweep.out)
    scorer = open_scorer(options.scorer, options.judge_model, scored_like, sweep.shared, stop)

    folder = SweepFolder(sweep.out)
    entries = [_entry(sweep, label) for label in sweep.runs]
    folder.write_entries(summarize_sweep(folder, entries))  # for the page, and in case the sweep is killed

    problems = {}
    for number, label in enumerate(sweep.runs, 1):
        if not stop.is_set():
            listener.announce(f"Run {number} of {len(sweep.runs)}: {label}")
            problems[label] = _run_one(sweep, label, options, scorer, listener, stop)

    entries = [_entry(sweep, label, problems.get(label)) for label in sweep.runs]
    runs = summarize_sweep(folder, entries)
    save_report(folder, runs)
    return runs


def _entry(sweep: Sweep, label: str, problem: str | None = None) -> SweepEntry:
    folder_name = sweep.folder(label).path.name
    return SweepEntry(label=label, folder=folder_name, baseline=sweep.baselines[label], problem=problem)


def _run_one(
    sweep: Sweep,
    label: str,
    options: RunOptions,
    scorer: Scorer | None,
    listener: Listener,
    stop: threading.Event,
) -> str | None:
    """Run or resume one of the runs. Return why it paused or could not start, if so."""
    settings = sweep.runs[label]
    search.forget()  # or a later run would save time on the searches of those before it
    # A second try that depends on spare quota would favour the first run.
    run = Run(sweep.folder(label), options.but(double_check=settings.second_try == "on"), listener, stop)
    try:
        return run.execute(settings, scorer=scorer, like=sweep.begun_on_same_data(label))
    except UserError as error:
        return str(error)


def _check_can_start(sweep: Sweep, label: str) -> None:
    """Raise UserError if a new run names a file, a folder or a provider that cannot be used.

    Otherwise a slip in the last run would show only after the others had been paid for.
    """
    if sweep.folder(label).exists():
        return
    try:
        _check_what_it_names(my_agent.with_agents_settings(sweep.runs[label]))
    except UserError as error:
        raise UserError(f"{sweep.file}, in the run {label}: {error} Nothing was run.") from None


def _check_what_it_names(settings: Settings) -> None:
    if settings.external_agent:
        module, _, _callable = settings.external_agent.rpartition(":")
        if not module or (module.endswith(".py") and not made_with.agent_file(settings)):
            raise UserError(f"There is no agent {settings.external_agent}. Write it as FILE.py:CALLABLE.")
        return
    my_agent.skills_of(settings)
    if settings.mcp_config and not settings.dask_scheduler:
        from tools.support.mcp_servers import read_config

        read_config(settings.mcp_config)
    needs_our_keys = not (settings.dask_scheduler or my_agent.brings_a_model(settings))
    if needs_our_keys and settings.solver != "arithmetic":
        catalogue.chosen_providers(settings)


def _check_tasks(sweep: Sweep) -> None:
    """Raise UserError if a new sweep's source cannot be read, or its filters match no task."""
    if sweep.first_begun():
        return
    first_settings = next(iter(sweep.runs.values()))
    with open_source_like(RunFolder(sweep.out), sweep.options, first_settings) as source:
        sweep.options.filter(source.tasks())


def _warn_of_equal_runs(sweep: Sweep, listener: Listener) -> None:
    """Say which runs have the same settings as an earlier one, which is usually a slip in the file."""
    labels_by_settings: dict[str, str] = {}
    for label, settings in sweep.runs.items():
        values = settings.model_dump(exclude={"stages_on", "stages_off", "pipeline_depth"})
        effective = repr(
            [values, sorted(settings.stages), "critic" in settings.stages_off, settings.most_steps]
        )
        earlier = labels_by_settings.setdefault(effective, label)
        if earlier != label:
            listener.warn(f"{label} has the same settings as {earlier}, so they can differ only by chance.")


def _check_unchanged(sweep: Sweep, label: str) -> None:
    """Raise UserError if a run has answers that were not made as the sweep's file now asks."""
    folder = sweep.folder(label)
    beginning = Beginning.of(folder)
    if not beginning:
        return
    settings = my_agent.with_agents_settings(sweep.runs[label])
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
