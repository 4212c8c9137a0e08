"""The course's questions, and the practice questions, whose service imitates the course's API."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from gaia_client import CourseClient, CourseQuestion
from harness.sources.source import Source
from harness.store.records import Task
from settings import Settings


def open_course(settings: Settings) -> Source:
    """Return the course's questions. They come without answers."""
    return _from_api("course", settings, split="validation", answers={})


@contextlib.contextmanager
def open_practice(settings: Settings) -> Iterator[Source]:
    """Start the practice service, and yield its questions. The agent searches that service, not the web."""
    from harness.practice import PracticeService

    with PracticeService() as service:
        practice_settings = settings.but(
            scoring_api_url=service.url,
            searxng_url=service.url,
            search_backends=("searxng",),
            allowed_private_hosts=(*settings.allowed_private_hosts, service.host),
        )
        yield _from_api("practice", practice_settings, split="practice", answers=service.answers)


def _from_api(name: str, settings: Settings, split: str, answers: dict[str, str]) -> Source:
    """Return a source that reads the API at SCORING_API_URL. `answers` has the references, by task id."""
    client = CourseClient(settings)
    is_course = name == "course"

    def tasks() -> list[Task]:
        questions = client.questions(cache=is_course)
        return [_as_task(question, split, answers) for question in questions]

    def fetch(task: Task, file_name: str, destination: Path) -> None:
        client.download(task.task_id, file_name, destination)

    def random_task() -> Task:
        return _as_task(client.random_question(), split, answers)

    return Source(name, settings, tasks, fetch, graded=is_course, random_task=random_task)


def _as_task(question: CourseQuestion, split: str, answers: dict[str, str]) -> Task:
    level = None
    if question.level and question.level.isdecimal():
        level = int(question.level)
    file_names: tuple[str, ...] = ()
    if question.file_name:
        file_names = (question.file_name,)
    return Task(
        task_id=question.task_id,
        question=question.question,
        split=split,
        level=level,
        file_names=file_names,
        reference_answer=answers.get(question.task_id),
        raw=question.model_dump(by_alias=True),
    )
