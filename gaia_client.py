"""A client for the course's scoring API. Attachments that it fails to serve come from the GAIA dataset."""

import contextlib
import hashlib
import logging
import os
import re
from collections.abc import Iterator
from http import HTTPStatus
from pathlib import Path
from typing import Annotated, Any, TypeVar
from urllib.parse import quote

import requests
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, TypeAdapter, ValidationError

import machine
from common import MEGABYTE, bearer, retrying_session, write_whole
from settings import Settings, UserError

__all__ = ["CourseClient", "CourseQuestion", "CourseUnreachable", "Score"]

_T = TypeVar("_T")

_DATASET = "gaia-benchmark/GAIA"
_MAX_ATTACHMENT_MB = 500
_BACKOFF_SECONDS = 1.0
_ATTACHMENTS = "2023/validation"
_RETRIES = 3
_LONGEST_WAIT_SECONDS = 30
_CONNECT_SECONDS = 10
_READ_SECONDS = 60
_CHUNK_BYTES = 2**16
_MAX_QUOTED_CHARS = 300
_URL_HASH_CHARS = 12
# A path, a hidden file, or one of the dataset's metadata files, which hold the answers.
_NOT_AN_ATTACHMENT = re.compile(r"[/\\]|^\.|^metadata", re.IGNORECASE)


class CourseUnreachable(UserError):
    """The scoring API is down or busy, or its reply is not in the expected format."""


class CourseQuestion(BaseModel):
    """One of the course's questions. `file_name` is empty if it has no attachment."""

    model_config = ConfigDict(coerce_numbers_to_str=True, populate_by_name=True)

    task_id: str = Field(min_length=1)
    question: str
    level: str | None = Field(None, alias="Level")
    file_name: Annotated[str, BeforeValidator(lambda name: name or "")] = ""


_QUESTION_LIST = TypeAdapter[list[CourseQuestion]](Annotated[list[CourseQuestion], Field(min_length=1)])


class Score(BaseModel):
    """What the course says of a submission."""

    score: float  # a percentage of the whole set, not of the answers sent
    correct_count: int
    total_attempted: int
    message: str = ""


class CourseClient:
    """Talks to the API at SCORING_API_URL. A method that fails raises UserError, with the reason."""

    def __init__(self, settings: Settings) -> None:
        machine.prepare()
        self._settings = settings
        self._url = settings.scoring_api_url

    def questions(self, cache: bool = True) -> list[CourseQuestion]:
        """Return the course's questions. If the API is down, return the copy cached in the runs folder."""
        cached = self._cached_questions() if cache else []
        retries = 0 if cached else _RETRIES
        try:
            response = self._request("GET", f"{self._url}/questions", retries=retries)
            questions = _parse(response, _QUESTION_LIST)
        except UserError as error:
            if not cached:
                raise CourseUnreachable(f"{error} Try again later, or use the practice questions.") from None
            logging.getLogger(__name__).warning("%s Using the questions saved earlier.", error)
            return cached
        if cache:
            self._cache_questions(response.content)
        return questions

    def random_question(self) -> CourseQuestion:
        response = self._request("GET", f"{self._url}/random-question")
        return _parse(response, TypeAdapter(CourseQuestion))

    def submit(self, username: str, agent_code: str, answers: dict[str, str]) -> Score:
        """Submit answers by task id. A retry is harmless, because the course keeps a user's best score."""
        listed = [{"task_id": task_id, "submitted_answer": answer} for task_id, answer in answers.items()]
        body = {"username": username, "agent_code": agent_code, "answers": listed}
        try:
            response = self._request("POST", f"{self._url}/submit", json=body)
            return _parse(response, TypeAdapter(Score))
        except CourseUnreachable as error:
            raise CourseUnreachable(f"{error} Your answers are saved: submit again later.") from None

    def download(self, task_id: str, file_name: str, destination: str | os.PathLike[str]) -> None:
        """Save a task's attachment at `destination`. Raise UserError, with the reason, if that fails."""
        problem = self._try_download_from_api(task_id, Path(destination))
        if problem is None:
            return
        try:
            self._download_from_dataset(file_name, Path(destination))
        except UserError as error:
            raise UserError(f"{file_name} is missing. {problem}. {error}") from None

    def check_dataset_access(self, file_name: str | None) -> None:
        """Raise UserError unless HF_TOKEN can read the GAIA dataset. Nothing is downloaded."""
        if file_name:
            response = self._dataset_file("HEAD", f"{_ATTACHMENTS}/{file_name}")
        else:
            response = self._dataset_file("HEAD", ".gitattributes", must_exist=False)
        response.close()

    def _cache_file(self) -> Path:
        url_hash = hashlib.sha256(self._url.encode()).hexdigest()[:_URL_HASH_CHARS]
        return self._settings.runs_dir / f".questions-{url_hash}.json"

    def _cached_questions(self) -> list[CourseQuestion]:
        try:
            return _QUESTION_LIST.validate_json(self._cache_file().read_bytes())
        except (OSError, ValidationError):
            return []

    def _cache_questions(self, content: bytes) -> None:
        file = self._cache_file()
        with contextlib.suppress(OSError):
            file.parent.mkdir(parents=True, exist_ok=True)
            write_whole(file, content)

    def _try_download_from_api(self, task_id: str, destination: Path) -> str | None:
        """Save the attachment that the scoring API serves. If there is none, return why."""
        url = f"{self._url}/files/{quote(task_id, safe='')}"
        try:
            with self._request("GET", url, retries=1) as response:
                if not response.ok:
                    return f"The scoring API does not serve it ({response.status_code})"
                _save(response, destination)
        except CourseUnreachable as error:
            return str(error).rstrip(".")
        return None

    def _download_from_dataset(self, file_name: str, destination: Path) -> None:
        if _NOT_AN_ATTACHMENT.search(file_name):
            raise UserError("Its name is not that of an attachment in the dataset.")
        with self._dataset_file("GET", f"{_ATTACHMENTS}/{file_name}") as response:
            _save(response, destination)

    def _dataset_file(self, method: str, path: str, must_exist: bool = True) -> requests.Response:
        """Ask the Hub for a file of the GAIA dataset. Raise UserError if it is refused."""
        terms = f"accept the terms at https://huggingface.co/datasets/{_DATASET}"
        token = self._settings.hf_token
        if not token:
            raise UserError(f"To get files from the GAIA dataset, {terms} and set HF_TOKEN.")
        url = f"{self._settings.hf_endpoint}/datasets/{_DATASET}/resolve/main/{quote(path)}"
        response = self._request(method, url, auth=bearer(token))
        status = response.status_code
        if response.ok or (status == HTTPStatus.NOT_FOUND and not must_exist):
            return response
        response.close()
        if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            raise UserError(
                f"The GAIA dataset refused your token: {terms}. A token must be able to read gated data."
            )
        raise UserError(f"The GAIA dataset does not have the file ({status}).")

    def _request(self, method: str, url: str, retries: int = _RETRIES, **options: Any) -> requests.Response:
        """Send a request, with retries. Raise CourseUnreachable if the server stays down or busy."""
        timeout = (_CONNECT_SECONDS, _READ_SECONDS)
        session: requests.Session = retrying_session(retries, _BACKOFF_SECONDS, _LONGEST_WAIT_SECONDS)
        try:
            with session:
                response = session.request(method, url, timeout=timeout, stream=True, **options)
        except requests.RequestException as error:
            raise self._unreachable(f"{url} cannot be reached ({type(error).__name__}).") from None
        status = response.status_code
        if status >= HTTPStatus.INTERNAL_SERVER_ERROR or status == HTTPStatus.TOO_MANY_REQUESTS:
            response.close()
            raise self._unreachable(f"{url} answered {status}.")
        return response

    def _unreachable(self, problem: str) -> CourseUnreachable:
        return CourseUnreachable(self._settings.redact(problem))


def _parse(response: requests.Response, schema: TypeAdapter[_T]) -> _T:
    """Return what a reply holds. Raise UserError if it is a refusal, or does not fit the schema."""
    try:
        if not response.ok:
            reason = response.text[:_MAX_QUOTED_CHARS]
            raise UserError(f"The scoring API refused the request ({response.status_code}): {reason}")
        return schema.validate_json(response.content)
    except (ValidationError, requests.RequestException):
        problem = "The scoring API's reply was not in its format. Check SCORING_API_URL."
        raise CourseUnreachable(problem) from None


def _save(response: requests.Response, destination: Path) -> None:
    """Write a reply's body to a file, whole or not at all."""

    def chunks() -> Iterator[bytes]:
        size = 0
        for chunk in response.iter_content(_CHUNK_BYTES):
            size += len(chunk)
            if size > _MAX_ATTACHMENT_MB * MEGABYTE:
                raise UserError(f"{destination.name} is larger than {_MAX_ATTACHMENT_MB} MB.")
            yield chunk

    try:
        write_whole(destination, chunks())
    except requests.RequestException:
        raise CourseUnreachable("Its download broke off.") from None
