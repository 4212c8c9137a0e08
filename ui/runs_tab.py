"""The Runs tab: a table of the user's runs, and one run's report, questions and comparison with another."""

import functools
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import gradio as gr

from common import remove
from harness.reports import compare, compare_text, formatting, text
from harness.reports.summary import Summary
from harness.store import archive
from harness.store.moving import set_aside
from harness.store.run_folder import RunFolder
from harness.store.task_record import TaskRecord
from settings import UserError
from ui import question_list, run_cache, submit_panel
from ui.clicks import Click
from ui.question_card import card_of
from ui.tab_bar import TabBar
from ui.templating import render
from ui.users import User
from ui.wiring import Updates, Wiring
from ui.wording import explain

_TIME_SET_ASIDE = re.compile(r"-\d{8}-\d{6}-\d{3}$")  # as in course-20261225-221030-123
_HASH_OF_PATH = re.compile(r"-[0-9a-f]{6}$")  # after the name of a question file


@dataclass(frozen=True)
class _ListedRun:
    """A line of the table of runs."""

    name: str
    title: str
    summary: Summary | None = None
    problem: str = ""
    """Why it has no summary."""


@dataclass(frozen=True)
class _OpenRuns:
    shown: RunFolder
    compared_with: RunFolder | None


class RunsTab:
    """Shows every run that the user has, and lets them compare, continue, submit and delete them."""

    def __init__(self, wiring: Wiring, tab_bar: TabBar) -> None:
        self._wiring = wiring
        self._jobs = wiring.jobs
        self._tab_bar = tab_bar
        wiring.add_actions(self.open_run, self.compare_with, self.filter_run, self.select_in_run)
        wiring.add_actions(self.upload_run, self.continue_run, self.delete_run)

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
        user.state.other_run = click.value

    def filter_run(self, user: User, click: Click) -> None:
        user.state.run_filter = click.value

    def select_in_run(self, user: User, click: Click) -> None:
        user.state.run_task = click.value

    def upload_run(self, user: User, click: Click) -> None:
        for upload in click.files:
            zip_path = upload.checked_path()
            bytes_left = self._jobs.admit(user)
            folder = archive.unpack(zip_path, user.settings.runs_dir, bytes_left)
            user.state.open_run(folder.path.name)

    def continue_run(self, user: User, click: Click) -> Updates:
        """Make an earlier or uploaded run the one that the Run tab works on, and go there."""
        folder = archive.make_current(user.find_run(click.run))
        self._jobs.forget(user, folder)
        user.state.open_run(folder.path.name)
        user.state.show_source(folder.path.name)
        return self._tab_bar.show("run")

    def delete_run(self, user: User, click: Click) -> None:
        folder = user.find_run(click.run)
        aside = set_aside(folder)  # this raises if the run is still going
        if aside:
            remove(aside)
        self._jobs.forget(user, folder)


# What is shown


def _draw_table(user: User) -> str:
    open_runs = _open_runs(user)
    shown_name = ""
    other_name = ""
    if open_runs:
        shown_name = open_runs.shown.path.name
        if open_runs.compared_with:
            other_name = open_runs.compared_with.path.name
    runs = [_listed(user, folder) for folder in user.runs().values()]
    return render("runs", runs=runs, shown=shown_name, other=other_name, formatting=formatting)


def _listed(user: User, folder: RunFolder) -> _ListedRun:
    name = folder.path.name
    try:
        return _ListedRun(name, _title(folder), summary=run_cache.summary(folder))
    except UserError as error:
        return _ListedRun(name, _title(folder), problem=explain(user, str(error)))


def _draw_report(user: User) -> str:
    open_runs = _open_runs(user)
    if not open_runs:
        return ""
    folder = open_runs.shown
    summary = run_cache.summary(folder)
    records = run_cache.checked_records(folder)
    label_counts: Counter[str] = Counter()
    for record in records:
        label_counts.update(_labels(record))

    other = open_runs.compared_with
    other_title = ""
    comparison = None
    if other:
        other_title = _title(other)
        comparison = _comparison(folder.path, other.path, folder.version(), other.version())
    return render(
        "report",
        run=folder.path.name,
        title=_title(folder),
        other_title=other_title,
        comparison=comparison,
        summary=summary,
        charts=run_cache.charts(folder),
        total=len(records),
        label_counts=label_counts,
        chosen_label=user.state.run_filter,
        panel=submit_panel.panel_of(user, folder),
        text=text,
        compare_text=compare_text,
    )


def _draw_questions(user: User) -> str:
    open_runs = _open_runs(user)
    if not open_runs:
        return ""
    records = _filtered_records(user, open_runs.shown)
    selected = question_list.select(records, user.state.run_task)
    return question_list.draw(records, selected, action="select_in_run", steps_id="run-steps")


def _draw_steps(user: User) -> str:
    """Return the selected question's card and, in a comparison, the same question's in the other run."""
    open_runs = _open_runs(user)
    if not open_runs:
        return ""
    records = _filtered_records(user, open_runs.shown)
    selected = question_list.select(records, user.state.run_task)
    if not selected:
        return ""
    other = open_runs.compared_with
    if not other:
        return render("question", card=card_of(user, selected))

    html = render("question", card=card_of(user, selected), side=f"A: {_title(open_runs.shown)}")
    counterpart = _counterpart(selected, other)
    if counterpart:
        html += render("question", card=card_of(user, counterpart), side=f"B: {_title(other)}")
    return html


def _open_runs(user: User) -> _OpenRuns | None:
    """Return the run that is open, which at first is the newest, and any that it is compared with."""
    runs = user.runs()
    if not runs:
        return None
    if user.state.run in runs:
        return _OpenRuns(runs[user.state.run], compared_with=runs.get(user.state.other_run))
    newest = next(iter(runs.values()))
    return _OpenRuns(newest, compared_with=None)


def _title(folder: RunFolder) -> str:
    """Return a run's name for people, such as `Course (earlier)` for `course-20261225-221030-123`."""
    name, was_set_aside = _TIME_SET_ASIDE.subn("", folder.path.name)
    name = _HASH_OF_PATH.sub("", name)
    words = name.replace("gaia", "GAIA").replace("-", " ")
    title = words[:1].upper() + words[1:]
    if was_set_aside:
        title += " (earlier)"
    return title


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
    run_a = RunFolder(path_a)
    run_b = RunFolder(path_b)
    try:
        comparison = compare.compare(run_a, run_b)
    except UserError:
        return None
    return comparison.model_copy(update={"a": _title(run_a), "b": _title(run_b)})
