"""Leaves the course's questions out of GAIA, so that nobody tunes an agent on the exam."""

from dataclasses import replace

from gaia_client import CourseClient, CourseUnreachable
from harness.sources.source import Source
from harness.store.records import Task
from settings import UserError


def leave_course_out(source: Source) -> Source:
    """Return the source without the tasks that the course asks. The course's API says which those are."""

    def tasks() -> list[Task]:
        try:
            questions = CourseClient(source.settings).questions()
        except CourseUnreachable:
            raise UserError(
                "The course's API did not list its questions, so they cannot be left out. Try again later."
            ) from None
        course_ids = {question.task_id for question in questions}
        others = [task for task in source.tasks() if task.task_id not in course_ids]
        if not others:
            raise UserError("The course asks every one of these tasks. Check --split and GAIA_CONFIG.")
        return others

    dataset = {**(source.dataset or {}), "without_course": True}
    return replace(source, tasks=tasks, dataset=dataset)
