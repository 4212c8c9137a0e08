"""The course's scoring API, and the gated dataset for the attachments that the API fails to serve."""

import contextlib
import hashlib
import logging
import os
import re
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, TypeVar
from urllib.parse import quote

import requests
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, TypeAdapter, ValidationError

from common import bearer, write_whole
from settings import Settings, UserError

__all__ = ["CourseClient", "CourseQuestion", "CourseUnreachable", "Score"]

_T = TypeVar("_T")

_DATASET = "gaia-benchmark/GAIA"
_MAX_ATTACHMENT_MB = 500
_BACKOFF_SECONDS = 1.0
_ATTACHMENTS = "2023/validation"
_TRIES = 4
_LONGEST_WAIT = 30


class CourseUnreachable(UserError):
    """The service is down, busy or talking nonsense."""


class CourseQuestion(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, populate_by_name=True)

    task_id: str = Field(min_length=1)
    question: str
    level: str | None = Field(None, alias="Level")
    file_name: Annotated[str, BeforeValidator(lambda name: name or "")] = ""


class Score(BaseModel):
    score: float
    """A percentage of the whole set, not of the answers sent."""
    correct_count: int
    total_attempted: int
    message: str = ""


class CourseClient:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._url = settings, settings.scoring_api_url

    def questions(self, cache: bool = True) -> list[CourseQuestion]:
        """Fresh if the service answers, otherwise those that it gave last time."""
        shape = TypeAdapter[list[CourseQuestion]](Annotated[list[CourseQuestion], Field(min_length=1)])
        saved = (
            self._settings.runs_dir / f".questions-{hashlib.sha256(self._url.encode()).hexdigest()[:12]}.json"
        )
        known: list[CourseQuestion] = []
        with contextlib.suppress(OSError, ValidationError):
            known = shape.validate_json(saved.read_bytes()) if cache else []
        try:
            response = self._request("GET", f"{self._url}/questions", tries=1 if known else _TRIES)
            questions = _parsed(response, shape)
        except UserError as error:
            if not known:
                raise CourseUnreachable(f"{error} Try again later, or use the practice questions.") from None
            logging.getLogger(__name__).warning("%s Using the questions saved earlier.", error)
            return known
        if cache:
            with contextlib.suppress(OSError):
                saved.parent.mkdir(parents=True, exist_ok=True)
                write_whole(saved, response.content)
        return questions

    def random_question(self) -> CourseQuestion:
        return _parsed(self._request("GET", f"{self._url}/random-question"), TypeAdapter(CourseQuestion))

    def submit(self, username: str, agent_code: str, answers: dict[str, str]) -> Score:
        """Sending twice is harmless, since the course keeps a user's best score."""
        listed = [{"task_id": task_id, "submitted_answer": answer} for task_id, answer in answers.items()]
        body = {"username": username, "agent_code": agent_code, "answers": listed}
        try:
            return _parsed(self._request("POST", f"{self._url}/submit", json=body), TypeAdapter(Score))
        except CourseUnreachable as error:
            raise CourseUnreachable(f"{error} Your answers are saved: submit again later.") from None

    def download(self, task_id: str, file_name: str, destination: str | os.PathLike[str]) -> None:
        """Fetch a task's attachment, or say in a UserError why it cannot be had."""
        destination = Path(destination)
        try:
            with self._request("GET", f"{self._url}/files/{quote(task_id, safe='')}", tries=2) as response:
                if response.ok:
                    return _save(response, destination)
                problem = f"The scoring API does not serve it ({response.status_code})"
        except CourseUnreachable as error:
            problem = str(error).rstrip(".")
        try:
            return self._download_from_dataset(file_name, destination)
        except UserError as error:
            raise UserError(f"{file_name} is missing. {problem}. {error}") from None

    def check_dataset_access(self, file_name: str | None) -> None:
        """Raise UserError unless the token opens the dataset. Nothing is downloaded."""
        self._dataset_file("HEAD", f"{_ATTACHMENTS}/{file_name}" if file_name else ".gitattributes").close()

    def _download_from_dataset(self, file_name: str, destination: Path) -> None:
        if re.search(r"(?i)[/\\]|^\.|^metadata", file_name):  # the last holds the answers
            raise UserError("Its name is not that of an attachment in the dataset.")
        with self._dataset_file("GET", f"{_ATTACHMENTS}/{file_name}") as response:
            _save(response, destination)

    def _dataset_file(self, method: str, path: str) -> requests.Response:
        terms = f"accept the terms at https://huggingface.co/datasets/{_DATASET}"
        if not (token := self._settings.hf_token):
            raise UserError(f"To get files from the GAIA dataset, {terms} and set HF_TOKEN.")

        url = f"{self._settings.hf_endpoint}/datasets/{_DATASET}/resolve/main/{quote(path)}"
        response = self._request(method, url, auth=bearer(token))
        if response.ok:
            return response
        response.close()
        if response.status_code in (401, 403):
            raise UserError(
                f"The GAIA dataset refused your token: {terms}. A token must be able to read gated data."
            )
        raise UserError(f"The GAIA dataset does not have the file ({response.status_code}).")

    def _request(self, method: str, url: str, tries: int = _TRIES, **options: Any) -> requests.Response:
        for number in range(1, tries + 1):
            wait = _BACKOFF_SECONDS * 2 ** (number - 1)
            try:
                response = requests.request(method, url, timeout=(10, 60), stream=True, **options)
            except requests.RequestException as error:
                problem = f"cannot be reached ({type(error).__name__})"
            else:
                if response.status_code < 500 and response.status_code != 429:
                    return response
                response.close()
                problem, told = f"answered {response.status_code}", response.headers.get("Retry-After", "")
                wait = min(int(told), _LONGEST_WAIT) if told.isdigit() else wait
            if number < tries:
                time.sleep(wait)
        raise CourseUnreachable(self._settings.redact(f"{url} {problem}."))


def _parsed(response: requests.Response, shape: TypeAdapter[_T]) -> _T:
    try:
        if not response.ok:
            raise UserError(
                f"The scoring API refused the request ({response.status_code}): {response.text[:300]}"
            )
        return shape.validate_json(response.content)
    except (ValidationError, requests.RequestException):
        raise CourseUnreachable(
            "The scoring API's reply was not in its format. Check SCORING_API_URL."
        ) from None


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
