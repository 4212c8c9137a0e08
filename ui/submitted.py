"""Says how the answers on screen stand to those that were submitted. The Run and Runs tabs both show it."""

import contextlib
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from harness.reports.formatting import counted
from harness.submission import CERTIFICATE_PERCENT, Submission, practice_percent

Stage = Literal["sending", "preview", "failed", "scored", "changed", "unsent"]


@dataclass(frozen=True)
class Note:
    """A message in a box."""

    text: str
    style: str = ""
    """Its classes in style.css: `problem` is red, `score good` is green, and none is yellow."""
    title: str = ""
    """A line in bold before the text."""


class Sent(BaseModel):
    """A line of submissions.jsonl."""

    source: str = ""
    username: str = ""
    agent_code: str = ""
    answers: dict[str, str] = {}
    score: float
    correct_count: int = 0
    total_attempted: int = 0
    result: str = ""

    @property
    def percent(self) -> float:
        """The score to show."""
        if self.source == "practice":
            return practice_percent(self.correct_count, self.total_attempted)
        return self.score

    def differing_ids(self, answers: dict[str, str]) -> set[str]:
        """Return the ids of the tasks whose answer is not the one that was sent."""
        task_ids = answers.keys() | self.answers.keys()
        return {task_id for task_id in task_ids if answers.get(task_id) != self.answers.get(task_id)}


@dataclass(frozen=True)
class Preview:
    """What would be sent."""

    submission: Submission
    digest: str
    """Its hash. The Send button holds it, so that only what was shown can be sent."""
    numbers: dict[str, int]
    """Each task's number in the list of questions, by its id."""


@dataclass(frozen=True)
class Submitted:
    """A run's submission: any that is under way, and the score that it has."""

    sent: Sent | None = None
    """The submission of the answers on screen, or if they were never sent, the last one."""
    changes: tuple[str, ...] = ()
    """What differs from that one, such as `2 answers` and `your name`."""
    changed_questions: tuple[int, ...] = ()
    """The numbers, in the list, of the questions whose answer differs."""
    best_score: float = 0
    """The best that the course has given this run, under the user's present name."""
    preview: Preview | None = None
    is_sending: bool = False
    failure: str = ""
    """Why the answers on screen did not arrive, the last time that they were sent."""

    @property
    def stage(self) -> Stage:
        if self.is_sending:
            return "sending"
        if self.preview:
            return "preview"
        if self.failure:
            return "failed"
        if self.changes:
            return "changed"
        if self.sent:
            return "scored"
        return "unsent"

    @property
    def has_passed(self) -> bool:
        return self.best_score >= CERTIFICATE_PERCENT

    @property
    def is_green(self) -> bool:
        """Whether the score is shown as a success: it passes, and belongs to what is on screen."""
        return self.stage == "scored" and self.has_passed

    @property
    def notes(self) -> list[Note]:
        if self.is_sending:
            return [Note("", "score", title="Sending…")]
        notes = []
        if self.stage == "failed":
            notes.append(Note(self.failure, "problem", title="The submission got no score."))
        if self.sent:
            notes.append(self._score_note(self.sent))
        return notes

    def _score_note(self, sent: Sent) -> Note:
        if self.changes:
            title = f"Changed since you submitted: {', '.join(self.changes)}."
            lines = [f"What you sent before scored {sent.percent:g}%."]
            if self.changed_questions:
                noun = "question" if len(self.changed_questions) == 1 else "questions"
                lines.insert(0, f"See {noun} {', '.join(map(str, self.changed_questions))}.")
        elif self.stage == "failed":
            title = ""
            lines = [f"The same answers did arrive earlier, and scored {sent.percent:g}%."]
        else:
            first_sentence, stop, rest = sent.result.partition(". ")
            title = first_sentence + stop
            lines = [rest, "The answers on this page are the ones that were submitted."]
        if self.best_score > sent.score or (self.changes and self.has_passed):
            lines.append(f"The course keeps your best score, {self.best_score:g}%.")
        return Note("\n".join(lines), "score good" if self.is_green else "score", title)


def compared(lines: list[dict[str, Any]], answers: dict[str, str], username: str, link: str) -> Submitted:
    """Return how a run's answers, and the user's name and link, stand to the lines of submissions.jsonl."""
    submissions = []
    for line in lines:
        with contextlib.suppress(ValidationError):  # an uploaded run can hold anything
            submissions.append(Sent.model_validate(line))
    if not submissions:
        return Submitted()

    unchanged = [sent for sent in submissions if not _changes(sent, answers, username, link)]
    sent = (unchanged or submissions)[-1]
    own_scores = [one.score for one in submissions if one.source == "course" and _is_by(one, username)]
    return Submitted(sent, _changes(sent, answers, username, link), best_score=max(own_scores, default=0))


def _changes(sent: Sent, answers: dict[str, str], username: str, link: str) -> tuple[str, ...]:
    """Return what is not as it was sent. A blank field is no change: the command line may have sent it."""
    changes = []
    differing = sent.differing_ids(answers)
    if differing:
        changes.append(counted(len(differing), "answer"))
    if sent.source == "course":
        if not _is_by(sent, username):
            changes.append("your name")
        if link.strip() not in ("", sent.agent_code):
            changes.append("the link to your code")
    return tuple(changes)


def _is_by(sent: Sent, username: str) -> bool:
    return username.strip().removeprefix("@") in ("", sent.username)
