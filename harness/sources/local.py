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
    tasks = []
    written_paths: dict[str, dict[str, Path]] = {}  # by task id, and then by the attachment's name
    for task in read_tasks(path, columns):
        attachments = by_unique_name(_portable(written) for written in task.file_names)
        written_paths[task.task_id] = attachments
        tasks.append(task.model_copy(update={"file_names": tuple(attachments)}))

    def fetch(task: Task, name: str, destination: Path) -> None:
        written = written_paths[task.task_id][name]
        original = _find_attachment(path, written)
        if not original:
            folder = path.parent.resolve()
            raise UserError(f"{written} is missing. It must be in {folder}, or in a folder inside it.")
        check_attachment(original, settings)
        _copy(original, destination)

    def outdated(task: Task, name: str, copy: Path) -> bool:
        original = _find_attachment(path, written_paths[task.task_id][name])
        if not original:
            return False
        status = original.stat()
        changed_at = max(status.st_mtime_ns, status.st_ctime_ns)  # ctime shows a file moved into its place
        return changed_at > copy.stat().st_mtime_ns

    return Source(
        name=f"file:{path.name}",
        settings=settings,
        tasks=lambda: tasks,
        fetch=fetch,
        graded=has_gaia_columns(tasks[0]),
        outdated=outdated,
        editable=True,
    )


def own_question(question: str, files: Sequence[Path], settings: Settings, report: bool = False) -> Source:
    """Return a source whose one task is this question."""
    attachments = by_unique_name(files)
    only_task = Task(
        task_id="question", question=question, file_names=tuple(attachments), wants_report=report
    )

    def fetch(task: Task, name: str, destination: Path) -> None:
        _copy(attachments[name], destination)

    return Source("ask", settings, lambda: [only_task], fetch)


def by_unique_name(paths: Iterable[Path]) -> dict[str, Path]:
    """Return the paths by file name, with a number before any name that would clash in one folder."""
    by_name: dict[str, Path] = {}
    for path in paths:
        taken = {safe_name(name).lower() for name in by_name}
        name = path.name
        if safe_name(name).lower() in taken:
            name = f"{len(by_name) + 1}-{name}"
        by_name[name] = path
    return by_name


def _portable(written: str) -> Path:
    """Return a path that may have been written on another system."""
    return Path(written.replace("\\", "/").replace("\0", ""))


def _find_attachment(question_path: Path, written: Path) -> Path | None:
    """Return the file that a question file names, or None if it is not in or below that file's folder."""
    folder = question_path.parent
    # Question files get passed around, and one must not be able to show a model any file it likes.
    # The second folder differs if the question file is a link, as in a download cache.
    allowed_folders = (folder.resolve(), question_path.resolve().parent)
    for candidate in (folder / written, folder / written.name):
        if not candidate.is_file():
            continue
        real_path = candidate.resolve()
        if any(real_path.is_relative_to(allowed) for allowed in allowed_folders):
            return candidate
    return None


def _copy(path: Path, destination: Path) -> None:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise UserError(f"{path} cannot be read ({error.strerror}).") from None
    write_whole(destination, content)
