"""A Hub dataset's files at one revision, in a folder that is filled as they are needed.

It does not use huggingface_hub, which contacts its default endpoint, whatever it is given, and whose
cache would hand one user's gated files to another.
"""

import contextlib
import json
import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

import requests

from common import MEGABYTE, bearer, retrying_session, write_whole
from harness.store import jsonl
from settings import Settings, UserError

_MANIFEST_FILE = ".snapshot.json"
_REPO_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_COMMIT = re.compile(r"[0-9a-f]{40}")
# A path that could leave the folder: it has `..`, an empty part, a backslash or a drive.
_UNSAFE_PATH = re.compile(r"(^|/)(\.\.)?(/|$)|[\\:]")
_CHUNK_BYTES = 2**16
_CONNECT_SECONDS = 10
_READ_SECONDS = 60
_NO_ACCESS = """{repo} is {state}, and {why}. To get access:
1. Sign in at https://huggingface.co/datasets/{repo} and accept its terms.
2. Create a Read token at https://huggingface.co/settings/tokens. A fine-grained one needs the permission \
to read public gated repositories.
3. Put HF_TOKEN=<the token> in .env or the environment, and run this command again.
If you have a copy already, pass {copy}."""


@dataclass(frozen=True)
class _Manifest:
    """Which dataset a folder holds, at which commit, and all the files that the commit has."""

    repo: str
    revision: str
    names: list[str]


@dataclass(frozen=True)
class Snapshot:
    """A dataset's files. `names` lists them all, and `file` gives one of them on this disk."""

    folder: Path
    repo: str
    revision: str | None
    """The commit, or None for a copy that was made by other means."""
    names: frozenset[str]
    hub: Settings | None = None
    """How to download the files that the folder lacks, or None if it is offline."""

    @classmethod
    def local(cls, folder: Path, repo: str) -> Self:
        """Return the copy in a folder. It is taken to be of `repo`, unless the folder says otherwise."""
        if not folder.is_dir():
            raise UserError(f"{folder} is not a folder. Make a snapshot: gaia-agent download {folder}")
        files = [path for path in folder.rglob("*") if path.is_file()]
        names = frozenset(file.relative_to(folder).as_posix() for file in files)
        manifest = _read_manifest(folder)
        if manifest:
            return cls(folder, manifest.repo, manifest.revision, names)
        return cls(folder, repo, None, names)

    @classmethod
    def from_hub(cls, settings: Settings, repo: str, revision: str, folder: Path | None = None) -> Self:
        """Return the Hub dataset at a revision. A commit that is already cached needs no request."""
        if not _REPO_ID.fullmatch(repo):
            raise UserError(f"GAIA_REPO is {repo}, not owner/name. For a folder, use --gaia-dir.")
        cache = settings.runs_dir / ".datasets" / repo
        if not folder and _COMMIT.fullmatch(revision):
            cached = _read_manifest(cache / revision)
            if cached:
                return cls(cache / revision, cached.repo, cached.revision, frozenset(cached.names), settings)

        manifest = _fetch_manifest(settings, repo, revision)
        folder = folder or cache / manifest.revision
        _write_manifest(folder, manifest)
        return cls(folder, repo, manifest.revision, frozenset(manifest.names), settings)

    def first_of(self, names: Iterable[str]) -> str | None:
        """Return the first of these names that the dataset has, or None."""
        for name in names:
            if name in self.names:
                return name
        return None

    def file(self, name: str, max_mb: float = math.inf) -> Path:
        """Return the local path of one of `names`, downloading it first if needed."""
        path = self.folder / name
        if not self.hub or path.exists():
            return path
        path.parent.mkdir(parents=True, exist_ok=True)
        route = f"datasets/{self.repo}/resolve/{self.revision}/{quote(name)}"
        with _get(self.hub, self.repo, route, name) as response:
            size = int(response.headers.get("Content-Length", 0))
            if size > max_mb * MEGABYTE:
                raise UserError(f"{name} of {self.repo} is over {max_mb} MB. Choose a smaller split.")
            write_whole(path, response.iter_content(_CHUNK_BYTES))
        return path


def _read_manifest(folder: Path) -> _Manifest | None:
    try:
        saved = json.loads((folder / _MANIFEST_FILE).read_bytes())
        return _Manifest(saved["repo"], saved["revision"], list(saved["names"]))
    except (OSError, ValueError, KeyError, TypeError):
        return None


def _write_manifest(folder: Path, manifest: _Manifest) -> None:
    """Mark a folder as this snapshot's. Raise UserError if it holds the files of another."""
    old = _read_manifest(folder)
    if old and (old.repo != manifest.repo or old.revision != manifest.revision):
        raise UserError(
            f"{folder} holds {old.repo} at {old.revision}. Use another folder, or that --revision."
        )
    folder.mkdir(parents=True, exist_ok=True)
    write_whole(folder / _MANIFEST_FILE, jsonl.encode(asdict(manifest)))


def _fetch_manifest(settings: Settings, repo: str, revision: str) -> _Manifest:
    """Ask the Hub which commit a revision names, and which files that has."""
    route = f"api/datasets/{repo}/revision/{quote(revision, safe='')}"
    with _get(settings, repo, route, f"the revision {revision}") as response:
        with contextlib.suppress(ValueError, KeyError, TypeError):
            reply = response.json()
            names = [entry["rfilename"] for entry in reply["siblings"]]
            safe_names = [name for name in names if not _UNSAFE_PATH.search(name)]
            if _COMMIT.fullmatch(reply["sha"]):
                return _Manifest(repo, reply["sha"], safe_names)
        raise UserError("The Hub's reply was not in its format. Check HF_ENDPOINT.")


@contextlib.contextmanager
def _get(settings: Settings, repo: str, route: str, wanted: str) -> Iterator[requests.Response]:
    """Yield the Hub's response. If the request fails, raise a UserError that names what was `wanted`."""
    url = f"{settings.hf_endpoint}/{route}"
    auth = bearer(settings.hf_token) or _unsigned
    try:
        with retrying_session(retries=3, backoff_seconds=1, longest_wait=60) as session:
            response = session.get(url, auth=auth, timeout=(_CONNECT_SECONDS, _READ_SECONDS), stream=True)
        with response:
            if response.status_code in (401, 403):
                raise _no_access(settings, repo)
            if response.status_code == 404:
                raise UserError(f"The Hub does not have {wanted} of {repo}. Check its name and --revision.")
            response.raise_for_status()
            yield response
    except requests.RequestException as error:
        raise UserError(
            f"The Hub did not send {wanted} of {repo} ({type(error).__name__}). "
            f"Try again later. If you have a copy, pass {_option_for_copy(settings, repo)}."
        ) from None


def _unsigned(request: Any) -> Any:
    """Leave a request as it is. With no `auth` at all, requests would take a login from .netrc."""
    return request


def _no_access(settings: Settings, repo: str) -> UserError:
    state = "gated, private or misspelt"
    if repo == settings.gaia_repo:
        state = "gated"
    why = "HF_TOKEN is not set"
    if settings.hf_token:
        why = "the Hub refused HF_TOKEN"
    return UserError(
        _NO_ACCESS.format(repo=repo, state=state, why=why, copy=_option_for_copy(settings, repo))
    )


def _option_for_copy(settings: Settings, repo: str) -> str:
    """Return what to pass in order to use one's own copy of a dataset."""
    if repo == settings.gaia_repo:
        return "--gaia-dir FOLDER"
    return "its file as --source"
