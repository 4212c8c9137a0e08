"""The course API and the practice website, on a loopback port."""

import contextlib
import json
import mimetypes
import random
import threading
from dataclasses import dataclass, field
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Self
from urllib.parse import parse_qsl, unquote, urlsplit

from pydantic import BaseModel, ValidationError

from harness.practice import site
from harness.practice.catalog import Question
from harness.practice.questions import QUESTIONS
from scoring import course_match

MAX_BODY_BYTES = 2**20


class PracticeService:
    """Serves from the moment it is made until `close()`, or the end of its `with` block."""

    def __init__(self) -> None:
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self.host = f"127.0.0.1:{self._server.server_address[1]}"
        self.url = f"http://{self.host}"
        self.answers = {task_id: str(question.problem.answer) for task_id, question in QUESTIONS.items()}
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class _Answer(BaseModel):
    task_id: str
    submitted_answer: str | int | float


class _Submission(BaseModel):
    username: str
    agent_code: str
    answers: list[_Answer]


@dataclass
class _Reply:
    body: bytes
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)


def _json(value: object, status: int = 200) -> _Reply:
    return _Reply(json.dumps(value).encode(), status, {"Content-Type": "application/json"})


def _error(status: int, detail: object) -> _Reply:
    return _json({"detail": detail}, status)


def _download(name: str, body: bytes) -> _Reply:
    kind = mimetypes.guess_type(name)[0] or "application/octet-stream"
    return _Reply(body, 200, {"Content-Type": kind, "Content-Disposition": f'attachment; filename="{name}"'})


def _listed(question: Question) -> dict[str, str]:
    return {
        "task_id": question.task_id,
        "question": question.problem.text,
        "Level": str(question.level),
        "file_name": question.file_name,
    }


def _get(path: str, query: dict[str, str], base: str) -> _Reply:
    if path == "/questions":
        return _json([_listed(question) for question in QUESTIONS.values()])
    if path == "/random-question":
        return _json(_listed(random.choice(list(QUESTIONS.values()))))
    if path.startswith("/files/"):
        return _attachment(path.removeprefix("/files/"))
    if path == "/search":
        return _json({"query": query.get("q", ""), "results": site.search(query.get("q", ""), base)})
    if path in site.pages():
        return _Reply(site.pages()[path].html.encode(), 200, {"Content-Type": "text/html; charset=utf-8"})
    if path in site.DOWNLOADS:
        return _download(path.rpartition("/")[2], site.DOWNLOADS[path]())
    return _error(404, "Not Found")


def _attachment(task_id: str) -> _Reply:
    question = QUESTIONS.get(task_id)
    if not question or not question.problem.attach:
        return _error(404, f"No file path associated with task_id {task_id}.")
    try:
        return _download(question.file_name, question.problem.attach())
    except (ImportError, OSError) as error:
        return _error(500, f"{question.file_name} could not be generated: {error}")


def _submit(body: bytes) -> _Reply:
    try:
        submission = _Submission.model_validate_json(body)
    except ValidationError as error:
        return _error(422, error.errors(include_url=False, include_input=False, include_context=False))
    verdicts: dict[str, bool] = {}
    for answer in submission.answers:
        if question := QUESTIONS.get(answer.task_id):
            right = course_match(str(answer.submitted_answer), str(question.problem.answer))
            verdicts.setdefault(answer.task_id, right)
    correct = sum(verdicts.values())
    return _json(
        {
            "username": submission.username,
            "score": round(100 * correct / len(QUESTIONS), 2),
            "correct_count": correct,
            "total_attempted": len(verdicts),
            "message": f"Practice score: {correct} of {len(QUESTIONS)} right. "
            "It does not count for the course or its leaderboard.",
            "timestamp": datetime.now(UTC).isoformat(),
        }
    )


class _Server(ThreadingTCPServer):  # HTTPServer would look up the machine's name, which can take seconds
    daemon_threads = True
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    timeout = 30

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        host, port = self.connection.getsockname()
        self._send(_get(unquote(url.path), dict(parse_qsl(url.query)), f"http://{host}:{port}"))

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "0")
        if not length.isdecimal() or int(length) > MAX_BODY_BYTES:
            self._send(_error(413, f"The body needs a Content-Length of at most {MAX_BODY_BYTES} bytes."))
        else:
            body = self.rfile.read(int(length))
            self._send(_submit(body) if self.path == "/submit" else _error(404, "Not Found"))

    def _send(self, reply: _Reply) -> None:
        with contextlib.suppress(ConnectionError):
            self.send_response(reply.status)
            for name, value in {**reply.headers, "Content-Length": str(len(reply.body))}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(reply.body)

    def log_message(self, format: str, *args: object) -> None:
        """Requests are not logged: the terminal belongs to the run's progress."""
