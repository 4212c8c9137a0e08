"""Where tasks and their attachments come from."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from gaia_client import CourseClient, CourseQuestion
from harness.sources.files import own_question, question_file
from harness.sources.gaia import open_gaia
from harness.sources.hub import HUB_PREFIX, open_hub
from harness.sources.source import Source
from harness.store.records import Task
from settings import Settings, UserError

__all__ = ["NAMED", "Source", "check_source", "open_source", "own_question"]

NAMED = ("course", "practice", "gaia", "arithmetic")


@contextlib.contextmanager
def open_source(
    name: str, settings: Settings, split: str | None = None, revision: str | None = None
) -> Iterator[Source]:
    """Open a source by name. Any other name is a Hub dataset or a local path, so never take a stranger's."""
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
    elif name == "gaia":
        yield open_gaia(settings, split, revision)
    elif name == "arithmetic":
        yield replace(question_file(Path(__file__).with_name("arithmetic.jsonl"), settings), name=name)
    elif name.startswith(HUB_PREFIX):
        yield open_hub(name, settings, split, revision)
    else:
        check_source(name)
        yield question_file(Path(name), settings, settings.dataset_columns)


def check_source(name: str) -> None:
    if name not in NAMED and not name.startswith(HUB_PREFIX) and not Path(name).is_file():
        raise UserError(
            f"There is no source {name}. Use {', '.join(NAMED)}, a question file's path, "
            "or hf:OWNER/NAME for a dataset on the Hub."
        )


def _from_api(name: str, settings: Settings, split: str, answers: dict[str, str]) -> Source:
    """Return a source that reads the course's API, or the practice service that imitates it."""
    client, is_course = CourseClient(settings), name == "course"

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
        tasks=lambda: list(map(as_task, client.questions(cache=is_course))),
        fetch=lambda task, file_name, destination: client.download(task.task_id, file_name, destination),
        graded=is_course,
        random_task=lambda: as_task(client.random_question()),
    )
