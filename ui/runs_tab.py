"""The Runs tab: a table of the user's runs, and one run's report, questions and comparison with another."""

import functools
import re
from collections import Counter
from pathlib import Path
from typing import Any

import gradio as gr

from common import remove
from harness import reports
from harness.listing import Entry
from harness.reports import compare, text
from harness.reports.summary import Summary
from harness.store import archive
from harness.store.run_folder import RunFolder
from settings import UserError
from ui import questions, submit_panel
from ui.access import User
from ui.context import Click, PageContext, render
from ui.wording import explain


class RunsTab:
    def __init__(self, context: PageContext) -> None:
        self._context, self._jobs = context, context.jobs
        context.add_actions(self.open_run, self.compare_with, self.filter_run, self.select_in_run)
        context.add_actions(self.upload_run, self.continue_run, self.delete_run)

    def draw(self) -> None:
        self._context.screen("runs", "runs", _table, render("note", text="Sign in to see your runs."))
        self._context.screen("report", "runs", _report)
        with gr.Row(elem_classes="panes"):
            self._context.screen("run-questions", "runs", _questions)
            self._context.screen("run-steps", "runs", _steps)

    # Actions. A button names its run, so it acts on the one beside which it is shown.

    def open_run(self, user: User, click: Click) -> None:
        state = user.state
        state.run, state.other_run, state.run_filter, state.run_task = click.run, "", "", ""

    def compare_with(self, user: User, click: Click) -> None:
        user.state.run, user.state.other_run = click.run, click.value

    def filter_run(self, user: User, click: Click) -> None:
        user.state.run_filter = click.value

    def select_in_run(self, user: User, click: Click) -> None:
        user.state.run_task = click.value

    def upload_run(self, user: User, click: Click) -> None:
        for upload in click.files:
            folder = archive.unpack(upload.file(), user.settings.runs_dir, self._jobs.admit(user))
            self.open_run(user, Click(do="", run=folder.path.name))

    def continue_run(self, user: User, click: Click) -> dict[Any, Any]:
        current = archive.make_current(user.find_run(click.run))
        self._jobs.forget(user, current)
        self.open_run(user, Click(do="", run=current.path.name))
        user.state.source, user.state.task, user.state.preview = current.path.name, "", ""
        return {
            self._context.settable["tabs"]: gr.update(selected="run"),
            self._context.settable["tab"]: "run",
        }

    def delete_run(self, user: User, click: Click) -> None:
        folder = user.find_run(click.run)
        if aside := folder.set_aside():  # this raises if the run is still going
            remove(aside)
        self._jobs.forget(user, folder)


def _open_runs(user: User) -> tuple[RunFolder | None, RunFolder | None]:
    """Return the run that is open, which at first is the newest, and the one that it is compared with."""
    runs = archive.runs_in(user.settings.runs_dir)
    if user.state.run not in runs:
        return next(iter(runs.values()), None), None
    return runs[user.state.run], runs.get(user.state.other_run)


def _name(folder: RunFolder) -> str:
    """Return a name for people: `course-20261225-221030-123` is an earlier course run."""
    stem, earlier = re.subn(r"-\d{8}-\d{6}-\d{3}$", "", folder.path.name)
    stem = re.sub(r"-[0-9a-f]{6}$", "", stem).replace("gaia", "GAIA").replace("-", " ")
    return stem[:1].upper() + stem[1:] + " (earlier)" * earlier


def _table(user: User) -> str:
    lines: list[tuple[str, str, Summary | None, str]] = []
    shown, other = _open_runs(user)
    for name, folder in archive.runs_in(user.settings.runs_dir).items():
        try:
            lines.append((name, _name(folder), _summary(folder.path, folder.version()), ""))
        except UserError as error:
            lines.append((name, _name(folder), None, explain(user, str(error))))
    names = {"shown": shown and shown.path.name, "other": other and other.path.name}
    return render("runs", lines=lines, text=text, **names)


def _report(user: User) -> str:
    folder, other = _open_runs(user)
    if not folder:
        return ""
    summary, entries = _summary(folder.path, folder.version()), questions.entries_of(folder)
    return render(
        "report",
        title=_name(folder),
        other_title=other and _name(other),
        compared=other and _compared(folder.path, other.path, folder.version(), other.version()),
        summary=summary,
        charts=_charts(folder.path, folder.version()),
        filters=Counter(label for entry in entries for label in _labels(entry)),
        chosen_filter=user.state.run_filter,
        total=len(entries),
        text=text,
        compare=compare,
        **submit_panel.values(user, folder),
    )


def _labels(entry: Entry) -> list[str]:
    """Return what a question can be filtered by: its verdict, its kind of failure and its doubts."""
    failure = "" if entry.failure == "wrong answer" else entry.failure  # the verdict says that already
    doubtful = "doubtful" if entry.row and entry.row.doubts else ""
    return list(dict.fromkeys(filter(None, (entry.verdict, failure, doubtful))))


def _selected(user: User) -> tuple[list[Entry], Entry | None]:
    folder, wanted = _open_runs(user)[0], user.state.run_filter
    entries, _ = questions.readable(folder)
    entries = [entry for entry in entries if wanted in _labels(entry)] or entries
    chosen = (entry for entry in entries if questions.key_of(entry) == user.state.run_task)
    return entries, next(chosen, next(iter(entries), None))


def _questions(user: User) -> str:
    return questions.question_list(*_selected(user), None, "select_in_run", "run-steps")


def _steps(user: User) -> str:
    (folder, other), entry = _open_runs(user), _selected(user)[1]
    if not (folder and entry):
        return ""
    shown = {f"A: {_name(folder)}" if other else "": entry}
    if other:
        same = [one for one in questions.readable(other)[0] if one.task.task_id == entry.task.task_id]
        # The same repeat, or the other run's last if it has fewer.
        shown |= {f"B: {_name(other)}": one for one in same if one.repeat <= entry.repeat}
    return "".join(render("question", side=side, **questions.steps_of(user, shown[side])) for side in shown)


# These are worked out again only once a run has changed.


@functools.lru_cache(maxsize=256)
def _summary(path: Path, _version: object) -> Summary:
    return reports.summarize(RunFolder(path))


@functools.lru_cache(maxsize=16)
def _charts(path: Path, _version: object) -> str:
    return reports.charts_html(RunFolder(path))


@functools.lru_cache(maxsize=16)
def _compared(a: Path, b: Path, *_versions: object) -> compare.Comparison | str:
    """Return the comparison, or why there is none."""
    try:
        names = {"a": _name(RunFolder(a)), "b": _name(RunFolder(b))}
        return compare.compare(RunFolder(a), RunFolder(b)).model_copy(update=names)
    except UserError:
        return "These two runs have no finished question in common, so they cannot be compared."
