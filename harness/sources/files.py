"""Sources for the user's own questions: a file of them, or a single one."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from agent.task import check_attachment
from common import write_whole
from harness.sources.rows import has_gaia_columns, read_tasks
from harness.sources.source import Source
from harness.store.records import Task
from settings import Settings, UserError
from tools.support.context import safe_name


def question_file(path: Path, settings: Settings, columns: Iterable[str] = ()) -> Source:
    """Return the tasks in a question file. Attachments must be in or below its folder."""
    listed = read_tasks(path, columns)
    paths = {task.task_id: by_unique_name(map(_portable, task.file_names)) for task in listed}
    tasks = [task.model_copy(update={"file_names": tuple(paths[task.task_id])}) for task in listed]
    # The second differs if the file is a link, as in a download cache.
    folders = (path.parent.resolve(), path.resolve().parent)

    def original(task: Task, name: str) -> Path | None:
        given = paths[task.task_id][name]
        for candidate in (path.parent / given, path.parent / given.name):
            # Question files get passed around, and one must not be able to show a model any file it likes.
            if candidate.is_file() and any(map(candidate.resolve().is_relative_to, folders)):
                return candidate
        return None

    def fetch(task: Task, name: str, destination: Path) -> None:
        if not (candidate := original(task, name)):
            given = paths[task.task_id][name]
            raise UserError(f"{given} is missing. It must be in {folders[0]}, or in a folder inside it.")
        check_attachment(candidate, settings)
        _copy(candidate, destination)

    def outdated(task: Task, name: str, copy: Path) -> bool:
        candidate = original(task, name)
        status = candidate.stat() if candidate else None  # ctime also shows a file moved into its place
        return status is not None and max(status.st_mtime_ns, status.st_ctime_ns) > copy.stat().st_mtime_ns

    graded = has_gaia_columns(tasks[0])
    return Source(f"file:{path.name}", settings, lambda: tasks, fetch, graded, outdated, editable=True)


def own_question(question: str, files: Sequence[Path], settings: Settings) -> Source:
    """Return a source whose one task is this question."""
    paths = by_unique_name(files)
    task = Task(task_id="question", question=question, file_names=tuple(paths))
    return Source("ask", settings, lambda: [task], lambda _, name, to: _copy(paths[name], to))


def _portable(given: str) -> Path:
    return Path(given.replace("\\", "/").replace("\0", ""))


def by_unique_name(paths: Iterable[Path]) -> dict[str, Path]:
    """Return the paths by file name, with a number before any name that would clash in one folder."""
    named: dict[str, Path] = {}
    for path in paths:
        taken = safe_name(path.name).lower() in {safe_name(name).lower() for name in named}
        named[f"{len(named) + 1}-{path.name}" if taken else path.name] = path
    return named


def _copy(path: Path, destination: Path) -> None:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise UserError(f"{path} cannot be read ({error.strerror}).") from None
    write_whole(destination, data)
