"""Where tasks and their attachments come from."""

import contextlib
import shutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from gaia_client import CourseClient, CourseQuestion
from harness.records import Task
from settings import Settings, UserError


@dataclass(frozen=True)
class Source:
    name: str
    settings: Settings
    """The user's, adjusted for this source."""
    tasks: Callable[[], list[Task]]
    fetch: Callable[[Task, str, Path], None]
    """Puts a task's named attachment at a path, or says why not in a UserError."""
    graded: bool = False
    random_task: Callable[[], Task] | None = None


@contextlib.contextmanager
def open_source(name: str, settings: Settings) -> Iterator[Source]:
    if name == "course":
        yield _from_api(name, settings, "validation", {})
    elif name == "practice":
        from harness.practice import PracticeService

        with PracticeService() as service:
            local = settings.but(
                scoring_api_url=service.url,
                searxng_url=service.url,
                search_backends=("searxng",),
                allowed_private_hosts=(*settings.allowed_private_hosts, service.host),
            )
            yield _from_api(name, local, "practice", service.answers)
    else:
        raise UserError(f"There is no source {name}. Use course or practice.")


def own_question(question: str, files: Sequence[Path], settings: Settings) -> Source:
    """The user's own question, as a source of one task."""
    paths: dict[str, Path] = {}
    for path in files:
        paths[f"{len(paths) + 1}-{path.name}" if path.name in paths else path.name] = path
    task = Task(task_id="question", question=question, file_names=tuple(paths))

    def fetch(task: Task, name: str, destination: Path) -> None:
        shutil.copyfile(paths[name], destination)

    return Source("ask", settings, lambda: [task], fetch)


def _from_api(name: str, settings: Settings, split: str, answers: dict[str, str]) -> Source:
    client, real = CourseClient(settings), name == "course"

    def as_task(asked: CourseQuestion) -> Task:
        return Task(
            task_id=asked.task_id,
            question=asked.question,
            split=split,
            level=int(asked.level) if asked.level and asked.level.isdecimal() else None,
            file_names=(asked.file_name,) if asked.file_name else (),
            reference_answer=answers.get(asked.task_id),
            raw=asked.model_dump(by_alias=True),
        )

    return Source(
        name,
        settings,
        tasks=lambda: list(map(as_task, client.questions(cache=real))),
        fetch=lambda task, file_name, destination: client.download(task.task_id, file_name, destination),
        graded=real,
        random_task=lambda: as_task(client.random_question()),
    )
