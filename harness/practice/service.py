"""Serves the practice questions through the course's API, and the practice website, on a loopback port."""

import contextlib
import json
import random
import threading
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Self
from urllib.parse import parse_qsl, unquote, urlsplit

from pydantic import BaseModel, ValidationError

from harness.media_type import media_type
from harness.own_site import NO_EMBEDDING, OwnSite, opens_a_page
from harness.practice import interactive, site
from harness.practice.catalog import PracticeQuestion
from harness.practice.questions import QUESTIONS
from scoring import course_match

MAX_BODY_BYTES = 2**20
_SHUTDOWN_POLL_SECONDS = 0.05
_HTML = "text/html; charset=utf-8"
_SITE = OwnSite()
_OTHER_PAGE = "The practice service takes no requests from other web pages."


class PracticeService:
    """The server. It runs from its creation until `close()` or the end of its `with` block."""

    def __init__(self) -> None:
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self.host = f"127.0.0.1:{self._server.server_address[1]}"
        self.url = f"http://{self.host}"
        self.answers = {task_id: str(question.problem.answer) for task_id, question in QUESTIONS.items()}
        threading.Thread(
            target=self._server.serve_forever, args=[_SHUTDOWN_POLL_SECONDS], daemon=True
        ).start()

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


class _Server(ThreadingTCPServer):  # HTTPServer would look up the machine's name, which can take seconds
    daemon_threads = True
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    timeout = 30

    def do_GET(self) -> None:
        if not self._is_allowed():
            self._send_error(403, _OTHER_PAGE)
            return
        url = urlsplit(self.path)
        path = unquote(url.path)
        fields = dict(parse_qsl(url.query))
        if path == "/questions":
            self._send_json([_course_fields(question) for question in QUESTIONS.values()])
        elif path == "/random-question":
            question = random.choice(list(QUESTIONS.values()))
            self._send_json(_course_fields(question))
        elif path.startswith("/files/"):
            self._send_attachment(path.removeprefix("/files/"))
        elif path == "/search":
            self._send_search_results(fields.get("q", ""))
        elif path in site.pages():
            self._send(site.pages()[path].html.encode(), _HTML)
        elif path in site.DOWNLOADS:
            file_name = path.rpartition("/")[2]
            build_file = site.DOWNLOADS[path]
            self._send_file(file_name, build_file())
        else:
            self._send_interactive(path, fields)

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "0")
        if not length.isdecimal() or int(length) > MAX_BODY_BYTES:
            self._send_error(413, f"The body needs a Content-Length of at most {MAX_BODY_BYTES} bytes.")
            return
        body = self.rfile.read(int(length))
        if not self._is_allowed():
            self._send_error(403, _OTHER_PAGE)
        elif self.path == "/submit":
            self._send_score(body)
        else:
            fields = dict(parse_qsl(body.decode(errors="replace")))
            self._send_interactive(urlsplit(self.path).path, fields)

    def _is_allowed(self) -> bool:
        """Whether the request comes from a program, from one of the site's own pages, or by a link."""
        headers = {name.lower(): value for name, value in self.headers.items()}
        if not _SITE.has_host(headers.get("host", "")):
            return False
        return opens_a_page(self.command, headers) or not _SITE.is_from_another_page(headers)

    def _send_search_results(self, query: str) -> None:
        host, port = self.connection.getsockname()
        results = site.search(query, f"http://{host}:{port}")
        self._send_json({"query": query, "results": results})

    def _send_score(self, body: bytes) -> None:
        try:
            submission = _Submission.model_validate_json(body)
        except ValidationError as error:
            details = error.errors(include_url=False, include_input=False, include_context=False)
            self._send_error(422, details)
        else:
            self._send_json(_score(submission))

    def _send_interactive(self, path: str, fields: dict[str, str]) -> None:
        served = interactive.respond(self.command, path, fields, self.headers.get("Cookie", ""))
        if served:
            self._send(served.body.encode(), _HTML, served.status, served.headers)
        else:
            self._send_error(404, "Not Found")

    def _send_attachment(self, task_id: str) -> None:
        question = QUESTIONS.get(task_id)
        if not question or not question.problem.attach:
            self._send_error(404, f"No file path associated with task_id {task_id}.")
            return
        try:
            self._send_file(question.file_name, question.problem.attach())
        except (ImportError, OSError) as error:
            self._send_error(500, f"{question.file_name} could not be generated: {error}")

    def _send_file(self, name: str, body: bytes) -> None:
        headers = {"Content-Disposition": f'attachment; filename="{name}"'}
        self._send(body, media_type(name), 200, headers)

    def _send_error(self, status: int, detail: object) -> None:
        self._send_json({"detail": detail}, status)

    def _send_json(self, value: object, status: int = 200) -> None:
        self._send(json.dumps(value).encode(), "application/json", status)

    def _send(
        self, body: bytes, content_type: str, status: int = 200, headers: dict[str, str] | None = None
    ) -> None:
        all_headers = {"Content-Type": content_type, "Content-Length": str(len(body))}
        all_headers.update(NO_EMBEDDING)
        all_headers.update(headers or {})
        with contextlib.suppress(ConnectionError):
            self.send_response(status)
            for name, value in all_headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """Log nothing, because the terminal shows the run's progress."""


def _course_fields(question: PracticeQuestion) -> dict[str, str]:
    return {
        "task_id": question.task_id,
        "question": question.problem.text,
        "Level": str(question.level),
        "file_name": question.file_name,
    }


def _score(submission: _Submission) -> dict[str, object]:
    """Score a submission as the course does: unknown and repeated ids are skipped."""
    verdicts: dict[str, bool] = {}
    for answer in submission.answers:
        question = QUESTIONS.get(answer.task_id)
        if question:
            right = course_match(str(answer.submitted_answer), str(question.problem.answer))
            verdicts.setdefault(answer.task_id, right)
    correct = sum(verdicts.values())
    return {
        "username": submission.username,
        "score": round(100 * correct / len(QUESTIONS), 2),
        "correct_count": correct,
        "total_attempted": len(verdicts),
        "message": f"Practice score: {correct} of {len(QUESTIONS)} right. "
        "It does not count for the course or its leaderboard.",
        "timestamp": datetime.now(UTC).isoformat(),
    }
