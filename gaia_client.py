"""A client for the course's scoring API. Attachments that it fails to serve come from the GAIA dataset."""

import contextlib
import hashlib
import logging
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, TypeVar
from urllib.parse import quote

import requests
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, TypeAdapter, ValidationError

import machine
from common import bearer, retrying_session, write_whole
from settings import Settings, UserError

__all__ = ["CourseClient", "CourseQuestion", "CourseUnreachable", "Score"]

_T = TypeVar("_T")

_DATASET = "gaia-benchmark/GAIA"
_MAX_ATTACHMENT_MB = 500
_BACKOFF_SECONDS = 1.0
_ATTACHMENTS = "2023/validation"
_RETRIES = 3
_LONGEST_WAIT_SECONDS = 30


class CourseUnreachable(UserError):
    """The scoring API is down or busy, or its reply is not in the expected format."""


class CourseQuestion(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, populate_by_name=True)

    task_id: str = Field(min_length=1)
    question: str
    level: str | None = Field(None, alias="Level")
    file_name: Annotated[str, BeforeValidator(lambda name: name or "")] = ""


class Score(BaseModel):
    score: float  # a percentage of the whole set, not of the answers sent
    correct_count: int
    total_attempted: int
    message: str = ""


class CourseClient:
    def __init__(self, settings: Settings) -> None:
        machine.prepare()
        self._settings = settings
        self._url = settings.scoring_api_url

    def questions(self, cache: bool = True) -> list[CourseQuestion]:
        """Return the course's questions. If the API is down, return the copy cached in the runs folder."""
        schema = TypeAdapter[list[CourseQuestion]](Annotated[list[CourseQuestion], Field(min_length=1)])
        url_hash = hashlib.sha256(self._url.encode()).hexdigest()[:12]
        cache_file = self._settings.runs_dir / f".questions-{url_hash}.json"
        cached: list[CourseQuestion] = []
        with contextlib.suppress(OSError, ValidationError):
            cached = schema.validate_json(cache_file.read_bytes()) if cache else []
        try:
            response = self._request("GET", f"{self._url}/questions", retries=0 if cached else _RETRIES)
            questions = _parse(response, schema)
        except UserError as error:
            if not cached:
                raise CourseUnreachable(f"{error} Try again later, or use the practice questions.") from None
            logging.getLogger(__name__).warning("%s Using the questions saved earlier.", error)
            return cached
        if cache:
            with contextlib.suppress(OSError):
                cache_file.parent.mkdir(parents=True, exist_ok=True)
                write_whole(cache_file, response.content)
        return questions

    def random_question(self) -> CourseQuestion:
        return _parse(self._request("GET", f"{self._url}/random-question"), TypeAdapter(CourseQuestion))

    def submit(self, username: str, agent_code: str, answers: dict[str, str]) -> Score:
        """Submit answers by task id. A retry is harmless, because the course keeps a user's best score."""
        listed = [{"task_id": task_id, "submitted_answer": answer} for task_id, answer in answers.items()]
        body = {"username": username, "agent_code": agent_code, "answers": listed}
        try:
            return _parse(self._request("POST", f"{self._url}/submit", json=body), TypeAdapter(Score))
        except CourseUnreachable as error:
            raise CourseUnreachable(f"{error} Your answers are saved: submit again later.") from None

    def download(self, task_id: str, file_name: str, destination: str | os.PathLike[str]) -> None:
        """Save a task's attachment at `destination`. Raise UserError, with the reason, if that fails."""
        destination = Path(destination)
        try:
            with self._request("GET", f"{self._url}/files/{quote(task_id, safe='')}", retries=1) as response:
                if response.ok:
                    return _save(response, destination)
                problem = f"The scoring API does not serve it ({response.status_code})"
        except CourseUnreachable as error:
            problem = str(error).rstrip(".")
        try:
            if re.search(r"(?i)[/\\]|^\.|^metadata", file_name):  # the metadata files hold the answers
                raise UserError("Its name is not that of an attachment in the dataset.")
            with self._dataset_file("GET", f"{_ATTACHMENTS}/{file_name}") as response:
                return _save(response, destination)
        except UserError as error:
            raise UserError(f"{file_name} is missing. {problem}. {error}") from None

    def check_dataset_access(self, file_name: str | None) -> None:
        """Raise UserError unless HF_TOKEN can read the GAIA dataset. Nothing is downloaded."""
        path = f"{_ATTACHMENTS}/{file_name}" if file_name else ".gitattributes"
        self._dataset_file("HEAD", path, must_exist=bool(file_name)).close()

    def _dataset_file(self, method: str, path: str, must_exist: bool = True) -> requests.Response:
        terms = f"accept the terms at https://huggingface.co/datasets/{_DATASET}"
        if not (token := self._settings.hf_token):
            raise UserError(f"To get files from the GAIA dataset, {terms} and set HF_TOKEN.")
        url = f"{self._settings.hf_endpoint}/datasets/{_DATASET}/resolve/main/{quote(path)}"
        response = self._request(method, url, auth=bearer(token))
        if response.ok or (response.status_code == 404 and not must_exist):
            return response
        response.close()
        if response.status_code in (401, 403):
            raise UserError(
                f"The GAIA dataset refused your token: {terms}. A token must be able to read gated data."
            )
        raise UserError(f"The GAIA dataset does not have the file ({response.status_code}).")

    def _request(self, method: str, url: str, retries: int = _RETRIES, **options: Any) -> requests.Response:
        """Send a request, with retries. Raise CourseUnreachable if the server stays down or busy."""
        try:
            with retrying_session(retries, _BACKOFF_SECONDS, _LONGEST_WAIT_SECONDS) as session:
                response: requests.Response = session.request(
                    method, url, timeout=(10, 60), stream=True, **options
                )
            if response.status_code < 500 and response.status_code != 429:
                return response
            response.close()
            problem = f"answered {response.status_code}"
        except requests.RequestException as error:
            problem = f"cannot be reached ({type(error).__name__})"
        raise CourseUnreachable(self._settings.redact(f"{url} {problem}."))


def _parse(response: requests.Response, schema: TypeAdapter[_T]) -> _T:
    try:
        if response.ok:
            return schema.validate_json(response.content)
        problem = f"The scoring API refused the request ({response.status_code}): {response.text[:300]}"
    except (ValidationError, requests.RequestException):
        problem = "The scoring API's reply was not in its format. Check SCORING_API_URL."
        raise CourseUnreachable(problem) from None
    raise UserError(problem)


def _save(response: requests.Response, destination: Path) -> None:
    def chunks() -> Iterator[bytes]:
        size = 0
        for chunk in response.iter_content(2**16):
            if (size := size + len(chunk)) > _MAX_ATTACHMENT_MB * 2**20:
                raise UserError(f"{destination.name} is larger than {_MAX_ATTACHMENT_MB} MB.")
            yield chunk

    try:
        write_whole(destination, chunks())
    except requests.RequestException:
        raise CourseUnreachable("Its download broke off.") from None
