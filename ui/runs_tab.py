"""The Runs tab: a table of runs, and under it a sweep, or one run's report, questions and comparison."""

import functools
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import gradio as gr

from common import remove
from harness.folders import default_folder
from harness.reports import compare, compare_text, formatting, text
from harness.store import archive
from harness.store.moving import set_aside
from harness.store.run_folder import RunFolder
from harness.store.task_record import TaskRecord
from settings import UserError
from ui import question_list, run_cache, run_job, run_list, submit_panel, sweep_view
from ui.clicks import Click
from ui.question_card import card_of
from ui.tab_bar import TabBar
from ui.templating import render
from ui.users import User
from ui.wiring import Updates, Wiring


@dataclass(frozen=True)
class _Opened:
    """What the tab shows under its table. With no run and no sweep, the user has nothing stored."""

    run: RunFolder | None = None
    compared_with: RunFolder | None = None
    sweep: str = ""
    """If a sweep is open, it stands in place of the run's report."""


class RunsTab:
    """Shows every run that the user has, and lets them compare, continue, submit and delete them."""

    def __init__(self, wiring: Wiring, tab_bar: TabBar) -> None:
        self._wiring = wiring
        self._jobs = wiring.jobs
        self._tab_bar = tab_bar
        wiring.add_actions(
            self.open_run, self.compare_with, self.select_compared, self.filter_run, self.select_in_run
        )
        wiring.add_actions(self.upload_run, self.continue_run, self.delete_run)
        wiring.add_actions(self.open_sweep, self.select_in_sweep, self.delete_sweep)

    def lay_out(self) -> None:
        wiring = self._wiring
        sign_in = render("note", text="Sign in to see your runs.")
        wiring.add_screen("runs", _draw_table, tab="runs", signed_out=sign_in)
        wiring.add_screen("report", _draw_report, tab="runs")
        with gr.Row(elem_classes="panes"):
            wiring.add_screen("run-questions", _draw_questions, tab="runs")
            wiring.add_screen("run-steps", _draw_steps, tab="runs")

    # Actions. A button names its run, so it acts on the one beside which it is shown.

    def open_run(self, user: User, click: Click) -> None:
        user.state.open_run(click.run)

    def compare_with(self, user: User, click: Click) -> None:
        user.state.run = click.run
        user.state.sweep = ""
        user.state.other_run = click.value

    def select_compared(self, user: User, click: Click) -> None:
        """Select a question that the comparison lists, which the filter may have left out."""
        user.state.run_filter = ""
        user.state.run_task = click.value

    def filter_run(self, user: User, click: Click) -> None:
        user.state.run_filter = click.value

    def select_in_run(self, user: User, click: Click) -> None:
        user.state.run_task = click.value

    def upload_run(self, user: User, click: Click) -> None:
        for upload in click.files:
            zip_path = upload.checked_path()
            bytes_left = self._jobs.admit(user)
            folder = archive.unpack(zip_path, user.settings.runs_dir, bytes_left)
            run_job.adopt(folder)
            user.state.open_run(folder.path.name)

    def continue_run(self, user: User, click: Click) -> Updates:
        """Make an earlier or uploaded run the one that the Run tab works on, and go there."""
        folder = user.find_run(click.run)
        if _is_of_a_sweep(click.run):
            raise UserError("A sweep's runs go on with `gaia-agent sweep`, which keeps them comparable.")
        self._jobs.check_idle(user, "run")
        for moved in (folder, default_folder(folder.info()["source"], user.settings)):
            self._jobs.check_unused(user, moved)
        folder = archive.make_current(folder)
        self._jobs.forget(user, folder)
        user.state.open_run(folder.path.name)
        user.state.show_source(folder.path.name)
        return self._tab_bar.show("run")

    def delete_run(self, user: User, click: Click) -> None:
        self._delete(user, user.find_run(click.run))

    def open_sweep(self, user: User, click: Click) -> None:
        user.state.open_run("")
        user.state.sweep = click.run

    def select_in_sweep(self, user: User, click: Click) -> None:
        """Show the steps behind one cell of a sweep's grid, and leave the sweep open."""
        user.state.open_run(click.run)
        user.state.sweep, _, _ = click.run.partition("/")
        user.state.run_task = click.value

    def delete_sweep(self, user: User, click: Click) -> None:
        sweep = user.find_sweep(click.run)
        for folder in archive.runs_in(sweep.path).values():
            self._delete(user, folder)
        sweep.remove_report()

    def _delete(self, user: User, folder: RunFolder) -> None:
        self._jobs.check_unused(user, folder)
        aside = set_aside(folder)
        if aside:
            remove(aside)
        self._jobs.forget(user, folder)


# What is shown


def _draw_table(user: User) -> str:
    opened = _opened(user)
    shown_name = ""
    if opened.run and not opened.sweep:
        shown_name = user.name_of(opened.run)
    other_name = ""
    if opened.compared_with:
        other_name = user.name_of(opened.compared_with)
    return render(
        "runs",
        lines=run_list.lines(user),
        shown=shown_name,
        other=other_name,
        open_sweep=opened.sweep,
        formatting=formatting,
    )


def _draw_report(user: User) -> str:
    opened = _opened(user)
    titles = run_list.titles(user)
    if opened.sweep:
        return sweep_view.draw(user, opened.sweep, titles[opened.sweep])
    folder = opened.run
    if not folder:
        return ""

    name = user.name_of(folder)
    summary = run_cache.summary(folder)
    records = run_cache.checked_records(folder)
    label_counts: Counter[str] = Counter()
    for record in records:
        label_counts.update(_labels(record))
    comparison_html = ""
    if opened.compared_with:
        comparison_html = _draw_comparison(user, folder, opened.compared_with, titles)
    return render(
        "report",
        run=name,
        title=titles[name],
        folder_path="" if user.name else folder.path,
        can_continue=not _is_of_a_sweep(name),
        comparison_html=comparison_html,
        summary=summary,
        charts=run_cache.charts(folder),
        total=len(records),
        label_counts=label_counts,
        chosen_label=user.state.run_filter,
        panel=submit_panel.panel_of(user, folder),
        text=text,
    )


def _draw_comparison(user: User, shown: RunFolder, other: RunFolder, titles: dict[str, str]) -> str:
    """Return what changed from the older of two runs to the newer, whichever of them is open."""
    older, newer = _older_first(shown, other)
    a_title = titles[user.name_of(older)]
    b_title = titles[user.name_of(newer)]
    comparison = _comparison(older.path, newer.path, older.version(), newer.version())
    if comparison:
        settings = dict(comparison.settings)
        if not user.settings.wikipedia_contact:  # then the page has filled it in, from the link to the code
            settings.pop("WIKIPEDIA_CONTACT", None)
        comparison = comparison.model_copy(update={"a": a_title, "b": b_title, "settings": settings})
    return render(
        "comparison",
        a_title=a_title,
        b_title=b_title,
        comparison=comparison,
        key_of=_keys_of_differences(shown, other).get,
        compare_text=compare_text,
    )


def _keys_of_differences(shown: RunFolder, other: RunFolder) -> dict[str, str]:
    """Return the key that opens each task, by its id. It is of a repeat whose verdicts differ, if any."""
    other_verdicts = {question_list.key_of(record): record.verdict for record in run_cache.records(other)}
    first_keys: dict[str, str] = {}
    differing_keys: dict[str, str] = {}
    for record in run_cache.records(shown):
        key = question_list.key_of(record)
        first_keys.setdefault(record.task.task_id, key)
        if other_verdicts.get(key, record.verdict) != record.verdict:
            differing_keys.setdefault(record.task.task_id, key)
    return first_keys | differing_keys


def _draw_questions(user: User) -> str:
    folder = _opened(user).run
    if not folder:
        return ""
    records = _filtered_records(user, folder)
    selected = question_list.select(records, user.state.run_task)
    return question_list.draw(records, selected, action="select_in_run", steps_id="run-steps")


def _draw_steps(user: User) -> str:
    """Return the selected question's card and, in a comparison, the same question's in the other run."""
    opened = _opened(user)
    shown = opened.run
    if not shown:
        return ""
    selected = question_list.select(_filtered_records(user, shown), user.state.run_task)
    if not selected:
        return ""
    other = opened.compared_with
    if not (other or opened.sweep):
        return render("question", card=card_of(user, selected))

    titles = run_list.titles(user)
    if not other:
        return render("question", card=card_of(user, selected), side=titles[user.name_of(shown)])
    html = ""
    for letter, folder in zip("AB", _older_first(shown, other), strict=True):
        record = selected if folder is shown else _counterpart(selected, other)
        if record:
            side = f"{letter}: {titles[user.name_of(folder)]}"
            html += render("question", card=card_of(user, record), side=side)
    return html


def _opened(user: User) -> _Opened:
    """Return what the user has opened. At first, or if that is gone, it is the table's first line."""
    state = user.state
    runs = user.runs()
    if state.sweep in user.sweeps():
        return _opened_sweep(state.sweep, runs, state.run)
    if state.run in runs:
        return _Opened(runs[state.run], compared_with=runs.get(state.other_run))
    newest = next(iter(run_list.newest_first(user)), "")
    if newest in user.sweeps():
        return _opened_sweep(newest, runs, "")
    return _Opened(runs.get(newest))


def _opened_sweep(sweep: str, runs: dict[str, RunFolder], chosen_run: str) -> _Opened:
    """Return a sweep with the one of its runs that the user chose, or else its first."""
    its_runs = {name: folder for name, folder in runs.items() if name.startswith(f"{sweep}/")}
    first = next(iter(its_runs.values()), None)
    return _Opened(its_runs.get(chosen_run, first), sweep=sweep)


def _is_of_a_sweep(run_name: str) -> bool:
    return "/" in run_name


def _older_first(shown: RunFolder, other: RunFolder) -> tuple[RunFolder, RunFolder]:
    """Return two runs as A and B. The order is the same whichever is open, even for a run and its copy."""
    first, second = sorted((shown, other), key=lambda folder: folder.path)
    return compare.older_first(first, second)


def _labels(record: TaskRecord) -> list[str]:
    """Return what a question can be filtered by: its verdict, its kind of failure and its doubts."""
    labels = [record.verdict]
    if record.failure not in ("", "wrong answer", record.verdict):  # the verdict says those already
        labels.append(record.failure)
    if record.row and record.row.doubts:
        labels.append("doubtful")
    return labels


def _filtered_records(user: User, folder: RunFolder) -> list[TaskRecord]:
    """Return the run's questions that have the label which the user chose, or all if none has it."""
    records = run_cache.records(folder)
    matching = [record for record in records if user.state.run_filter in _labels(record)]
    return matching or records


def _counterpart(record: TaskRecord, other_run: RunFolder) -> TaskRecord | None:
    """Return the same task in another run: in the same repeat, or in that run's last if it has fewer."""
    counterpart = None
    for candidate in run_cache.records(other_run):
        if candidate.task.task_id == record.task.task_id and candidate.repeat <= record.repeat:
            counterpart = candidate
    return counterpart


@functools.lru_cache(maxsize=16)
def _comparison(path_a: Path, path_b: Path, *_versions: object) -> compare.Comparison | None:
    """Compare two runs, or return None if they have nothing in common. It is redone if a version changes."""
    try:
        return compare.compare(RunFolder(path_a), RunFolder(path_b))
    except UserError:
        return None
