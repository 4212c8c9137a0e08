"""Sends a run's answers to be scored."""

import re
from dataclasses import dataclass
from typing import Any

from gaia_client import CourseClient
from harness.sources import open_source
from harness.store.run_folder import RunFolder
from settings import Settings, UserError

CERTIFICATE_PERCENT = 30
CERTIFICATE_URL = "https://huggingface.co/spaces/agents-course/Unit4-Final-Certificate"


@dataclass(frozen=True)
class Submission:
    """Exactly what will be sent. Rows without an answer are left out."""

    source: str
    username: str
    agent_code: str
    answers: dict[str, str]
    unanswered: int
    outdated: int = 0
    """How many of the answers were given before their question or its file changed."""


def code_link(settings: Settings) -> str:
    return f"https://huggingface.co/spaces/{settings.space_id}/tree/main" if settings.space_id else ""


def has_passed(submissions: list[dict[str, Any]]) -> bool:
    """Return whether any submission earned the certificate. Uploaded records may be malformed."""
    scores = [one.get("score") for one in submissions if one.get("source") == "course"]
    return any(isinstance(score, int | float) and score >= CERTIFICATE_PERCENT for score in scores)


def identity(source: str, username: str, agent_code: str) -> tuple[str, str]:
    """Return the username and code link, cleaned. Raise UserError if one is invalid, except in practice."""
    username, agent_code = username.strip().removeprefix("@"), agent_code.strip()
    if source == "practice":
        return username or "practice", agent_code or "practice run"
    if source != "course":
        raise UserError(f"Only course and practice runs can be submitted, and this is a run of {source}.")
    if not re.fullmatch(r"[\w.-]+", username):
        raise UserError("Give your Hugging Face username, as in your profile's address (or set HF_USERNAME).")
    if not re.fullmatch(r"https?://[\w-]+\.[\w-]\S*", agent_code):
        raise UserError(
            "Give the public link to your agent's code, starting with https:// (or set SPACE_ID)."
        )
    return username, agent_code


def prepare(folder: RunFolder, username: str, agent_code: str) -> Submission:
    source, rows = folder.info()["source"], folder.rows()
    order = dict.fromkeys([*(task.task_id for task in folder.tasks()), *rows])
    answers = {key: rows[key].prediction for key in order if key in rows and rows[key].prediction}
    if not answers:
        raise UserError("This run has no answers to submit yet. Run it first.")
    unanswered = max(len(order), folder.info().get("available", 0)) - len(answers)
    outdated = sum(rows[key].outdated for key in answers)
    return Submission(source, *identity(source, username, agent_code), answers, unanswered, outdated)


def send(folder: RunFolder, submission: Submission, settings: Settings) -> str:
    """Submit the answers, record that in the run folder, and return the result in words."""
    folder.file("submissions.jsonl")  # if it is a link, say so before anything is sent
    with open_source(submission.source, settings) as source:
        client = CourseClient(source.settings)
        score = client.submit(submission.username, submission.agent_code, submission.answers)
    counts = f"{score.score:g}% of the whole set "
    counts += f"({score.correct_count} right, of {score.total_attempted} sent)."
    if submission.source == "practice":
        result = f"Practice score: {counts} It does not count towards the certificate."
    elif score.score >= CERTIFICATE_PERCENT:
        result = (
            f"Score: {counts} That reaches the certificate's {CERTIFICATE_PERCENT}%: see {CERTIFICATE_URL}"
        )
    else:
        result = f"Score: {counts} The certificate needs {CERTIFICATE_PERCENT}%. Your best score is kept."
    if submission.source == "course":
        result += f"\nSent as {submission.username}, with the code at {submission.agent_code}"
    try:
        folder.add_submission({**vars(submission), **score.model_dump(), "result": result})
    except OSError as error:
        result += f" (This could not be saved in {folder.path}: {error.strerror}.)"
    return result
