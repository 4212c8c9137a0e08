"""The calls to the Hub that a backup makes. Each change is based on the commit that was last looked at."""

import hashlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from settings import Settings, UserError

TIMEOUT_SECONDS = 60.0


class Overtaken(Exception):
    """The dataset or a run has changed since it was looked at, so nothing was saved."""


class Dataset:
    """RUNS_DATASET at its latest commit. It is created if it does not exist."""

    def __init__(self, settings: Settings, scratch: Path) -> None:
        from huggingface_hub import HfApi, get_session
        from huggingface_hub.errors import RepositoryNotFoundError

        # The library's client has no time limit, and create_repo and create_commit take none.
        get_session().timeout = TIMEOUT_SECONDS
        token: str | bool = False  # with None, the library would use a token that is saved on this machine
        if settings.hf_token:
            token = settings.hf_token.get_secret_value()
        self._hub = HfApi(settings.hf_endpoint, token)
        self._repo: dict[str, Any] = {"repo_id": settings.runs_dataset, "repo_type": "dataset"}
        self._scratch = scratch
        try:
            info = self._fetch_info()
        except RepositoryNotFoundError:
            self._hub.create_repo(**self._repo, private=True, exist_ok=True)
            info = self._fetch_info()
        if not info.private:
            raise UserError("it is public, and GAIA's questions may not be reposted")
        self._commit: str | None = info.sha
        self.files: dict[str, str | None] = {
            file.rfilename: _content_id(file) for file in info.siblings or ()
        }
        """One of each file's `content_ids`, by its path."""

    def download(self, name: str) -> Path:
        """Return a copy of a file, which lasts as long as the scratch folder."""
        folder = self._scratch / "downloads"
        copy = self._hub.hf_hub_download(**self._repo, filename=name, revision=self._commit, local_dir=folder)
        return Path(copy)

    def commit(self, added: Mapping[str, Path], deleted: Iterable[str]) -> None:
        """Add and delete files, all or none. Raise Overtaken if the dataset has changed in the meantime."""
        from huggingface_hub import CommitOperationAdd, CommitOperationDelete
        from huggingface_hub.errors import HfHubHTTPError

        changes: list[Any] = [CommitOperationDelete(name) for name in deleted]
        changes += [CommitOperationAdd(name, file) for name, file in added.items()]
        if not changes:
            return
        try:
            self._hub.create_commit(
                **self._repo, operations=changes, commit_message="Save runs", parent_commit=self._commit
            )
        except HfHubHTTPError as error:
            if error.response.status_code in (409, 412):  # another commit is under way, or has been made
                raise Overtaken("another machine keeps saving at the same moment") from None
            raise

    def _fetch_info(self) -> Any:
        return self._hub.repo_info(**self._repo, files_metadata=True, timeout=TIMEOUT_SECONDS)


def _content_id(listed_file: Any) -> str | None:
    """Return the id that the Hub gives for the content of a file in its list."""
    if listed_file.lfs:
        return str(listed_file.lfs.sha256)
    blob_id: str | None = listed_file.blob_id
    return blob_id


def content_ids(file: Path) -> frozenset[str]:
    """Return the two ids that the Hub may give this content: a large file's, and git's own."""
    header = f"blob {file.stat().st_size}\0".encode()
    with file.open("rb") as opened:
        large = hashlib.file_digest(opened, "sha256")
        opened.seek(0)
        blob = hashlib.file_digest(opened, lambda: hashlib.sha1(header, usedforsecurity=False))
    return frozenset({large.hexdigest(), blob.hexdigest()})
