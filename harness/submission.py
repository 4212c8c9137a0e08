"""Sends a run's answers to be scored."""

import re
from dataclasses import asdict, dataclass

from gaia_client import CourseClient, Score
from harness.sources import open_source
from harness.store.run_folder import RunFolder
from harness.store.task_record import stream_repeat
from settings import Settings, UserError

CERTIFICATE_PERCENT = 30
CERTIFICATE_URL = "https://huggingface.co/spaces/agents-course/Unit4-Final-Certificate"

_USERNAME = re.compile(r"[\w.-]+")
_PUBLIC_LINK = re.compile(r"https?://[\w-]+\.[\w-]\S*")
"""An address whose host has a dot in it, as `https://huggingface.co/spaces/me/agent` has."""


@dataclass(frozen=True)
class Submission:
    """Exactly what will be sent. Tasks without an answer are left out."""

    source: str
    username: str
    agent_code: str
    answers: dict[str, str]
    unanswered: int
    outdated: int = 0
    """How many of the answers were given before their question or its file changed."""


def code_link(settings: Settings) -> str:
    """Return the link to the code of the user's Space, or "" if SPACE_ID is not set."""
    if not settings.space_id:
        return ""
    return f"https://huggingface.co/spaces/{settings.space_id}/tree/main"


def identity(source: str, username: str, agent_code: str) -> tuple[str, str]:
    """Return the username and code link, cleaned. Raise UserError if one is invalid, except in practice."""
    username = username.strip().removeprefix("@")
    agent_code = agent_code.strip()
    if source == "practice":
        return username or "practice", agent_code or "practice run"
    if source != "course":
        raise UserError(f"Only course and practice runs can be submitted, and this is a run of {source}.")
    if not _USERNAME.fullmatch(username):
        raise UserError("Give your Hugging Face username, as in your profile's address (or set HF_USERNAME).")
    if not _PUBLIC_LINK.fullmatch(agent_code):
        raise UserError(
            "Give the public link to your agent's code, starting with https:// (or set SPACE_ID)."
        )
    return username, agent_code


def prepare(folder: RunFolder, username: str, agent_code: str) -> Submission:
    """Return the answers of the run's first repeat, ready to send. Raise UserError if they cannot be."""
    info = folder.info()
    records = sorted(stream_repeat(folder), key=lambda record: record.position)
    rows = [record.row for record in records if record.row and record.row.prediction]
    if not rows:
        raise UserError("This run has no answers to submit yet. Run it first.")
    username, agent_code = identity(info["source"], username, agent_code)
    task_count = max(len(records), info["available"])
    return Submission(
        source=info["source"],
        username=username,
        agent_code=agent_code,
        answers={row.task_id: row.prediction for row in rows},
        unanswered=task_count - len(rows),
        outdated=sum(row.outdated for row in rows),
    )


def send(folder: RunFolder, submission: Submission, settings: Settings) -> str:
    """Submit the answers, record that in the run folder, and return the result in words."""
    folder.file("submissions.jsonl")  # if it is a link, say so before anything is sent
    with open_source(submission.source, settings) as source:
        client = CourseClient(source.settings)
        score = client.submit(submission.username, submission.agent_code, submission.answers)
    result = _result_text(submission, score)
    try:
        folder.add_submission({**asdict(submission), **score.model_dump(), "result": result})
    except OSError as error:
        result += f" (This could not be saved in {folder.path}: {error.strerror}.)"
    return result


def practice_percent(right: int, sent: int) -> float:
    """Return a practice submission's score. It counts only what was sent, as reports do: 3 of 3 is 100."""
    if not sent:
        return 0
    return round(100 * right / sent, 1)


def _result_text(submission: Submission, score: Score) -> str:
    counts = f"{score.correct_count} right, of {score.total_attempted} sent"
    if submission.source == "practice":
        percent = practice_percent(score.correct_count, score.total_attempted)
        return f"Practice score: {percent:g}% ({counts}). It does not count towards the certificate."
    if score.score >= CERTIFICATE_PERCENT:
        certificate = f"That reaches the certificate's {CERTIFICATE_PERCENT}%: see {CERTIFICATE_URL}"
    else:
        certificate = f"The certificate needs {CERTIFICATE_PERCENT}%. Your best score is kept."
    sender = f"Sent as {submission.username}, with the code at {submission.agent_code}"
    return f"Score: {score.score:g}% of the whole set ({counts}). {certificate}\n{sender}"
