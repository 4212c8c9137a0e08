"""The user's own questions: a file of them, or just one."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from common import write_whole
from harness.records import Task
from harness.sources.rows import has_gaia_columns, read_tasks
from harness.sources.source import Source
from settings import Settings, UserError
from tools.context import safe_name


def question_file(path: Path, settings: Settings) -> Source:
    listed = read_tasks(path)
    places = {task.task_id: _by_name(map(_portable, task.file_names)) for task in listed}
    tasks = [task.model_copy(update={"file_names": tuple(places[task.task_id])}) for task in listed]
    # The second differs if the file is a link, as in a download cache.
    folders = (path.parent.resolve(), path.resolve().parent)

    def original(task: Task, name: str) -> Path | None:
        written = places[task.task_id][name]
        for place in (path.parent / written, path.parent / written.name):
            # Question files get passed around, and one must not be able to show a model any file it likes.
            if place.is_file() and any(map(place.resolve().is_relative_to, folders)):
                return place
        return None

    def fetch(task: Task, name: str, destination: Path) -> None:
        if not (place := original(task, name)):
            written = places[task.task_id][name]
            raise UserError(f"{written} is missing. It must be in {folders[0]}, or in a folder inside it.")
        _copy(place, destination)

    def outdated(task: Task, name: str, copy: Path) -> bool:
        place = original(task, name)
        return place is not None and place.stat().st_mtime_ns > copy.stat().st_mtime_ns

    graded = has_gaia_columns(tasks[0])
    return Source(f"file:{path.name}", settings, lambda: tasks, fetch, graded, outdated, editable=True)


def own_question(question: str, files: Sequence[Path], settings: Settings) -> Source:
    """The user's own question, as a source of one task."""
    places = _by_name(files)
    task = Task(task_id="question", question=question, file_names=tuple(places))
    return Source("ask", settings, lambda: [task], lambda _, name, to: _copy(places[name], to))


def _portable(written: str) -> Path:
    return Path(written.replace("\\", "/").replace("\0", ""))


def _by_name(paths: Iterable[Path]) -> dict[str, Path]:
    """Under names that stay apart in one folder."""
    places: dict[str, Path] = {}
    for path in paths:
        taken = safe_name(path.name).lower() in {safe_name(name).lower() for name in places}
        places[f"{len(places) + 1}-{path.name}" if taken else path.name] = path
    return places


def _copy(path: Path, destination: Path) -> None:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise UserError(f"{path} cannot be read ({error.strerror}).") from None
    write_whole(destination, data)
