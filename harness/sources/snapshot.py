"""A Hub dataset's files at one revision, in a folder that is filled as they are needed.

It does not use huggingface_hub, which contacts its default endpoint, whatever it is given, and whose
cache would hand one user's gated files to another.
"""

import contextlib
import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from urllib.parse import quote

import requests

from common import bearer, retrying_session, write_whole
from harness.store import jsonl
from settings import Settings, UserError

_MANIFEST = ".snapshot.json"
_COMMIT = re.compile(r"[0-9a-f]{40}")
_UNSAFE_PATH = re.compile(r"(^|/)(\.\.)?(/|$)|[\\:]")
_NO_ACCESS = """{repo} is {state}, and {why}. To get access:
1. Sign in at https://huggingface.co/datasets/{repo} and accept its terms.
2. Create a Read token at https://huggingface.co/settings/tokens. A fine-grained one needs the permission \
to read public gated repositories.
3. Put HF_TOKEN=<the token> in .env or the environment, and run this command again.
If you have a copy already, pass {copy}."""


@dataclass(frozen=True)
class Snapshot:
    folder: Path
    repo: str
    revision: str | None  # None for a copy that was made by other means
    names: frozenset[str]
    hub: Settings | None = None  # how to download the files that the folder lacks; None if offline

    @classmethod
    def local(cls, folder: Path, repo: str) -> Self:
        if not folder.is_dir():
            raise UserError(f"{folder} is not a folder. Make a snapshot: gaia-agent download {folder}")
        names = frozenset(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
        repo, revision, _ = _read_manifest(folder) or (repo, None, None)
        return cls(folder, repo, revision, names)

    @classmethod
    def from_hub(cls, settings: Settings, repo: str, revision: str, folder: Path | None = None) -> Self:
        """Return the Hub dataset at a revision. A commit that is already cached needs no request."""
        if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", repo):
            raise UserError(f"GAIA_REPO is {repo}, not owner/name. For a folder, use --gaia-dir.")
        cache = settings.runs_dir / ".datasets" / repo
        if not folder and _COMMIT.fullmatch(revision) and (known := _read_manifest(cache / revision)):
            return cls(cache / revision, *known, settings)
        commit, names = _list_files(settings, repo, revision)
        folder = folder or cache / commit
        if (held := _read_manifest(folder)) and held[:2] != (repo, commit):
            raise UserError(f"{folder} holds {held[0]} at {held[1]}. Use another folder, or that --revision.")
        folder.mkdir(parents=True, exist_ok=True)
        write_whole(folder / _MANIFEST, jsonl.encode({"repo": repo, "revision": commit, "names": names}))
        return cls(folder, repo, commit, frozenset(names), settings)

    def file(self, name: str, max_mb: float = math.inf) -> Path:
        """Return the local path of one of `names`, downloading it first if needed."""
        path = self.folder / name
        if self.hub and not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            route = f"datasets/{self.repo}/resolve/{self.revision}/{quote(name)}"
            with _get(self.hub, self.repo, route, name) as response:
                if int(response.headers.get("Content-Length", 0)) > max_mb * 2**20:
                    raise UserError(f"{name} of {self.repo} is over {max_mb} MB. Choose a smaller split.")
                write_whole(path, response.iter_content(2**16))
        return path


def _read_manifest(folder: Path) -> tuple[str, str, frozenset[str]] | None:
    try:
        saved = json.loads((folder / _MANIFEST).read_bytes())
        return saved["repo"], saved["revision"], frozenset(saved["names"])
    except (OSError, ValueError, KeyError, TypeError):
        return None


def _list_files(settings: Settings, repo: str, revision: str) -> tuple[str, list[str]]:
    """Return the commit that a revision names, and its files."""
    route = f"api/datasets/{repo}/revision/{quote(revision, safe='')}"
    with _get(settings, repo, route, f"the revision {revision}") as response:
        with contextlib.suppress(ValueError, KeyError, TypeError):
            info = response.json()
            names = [entry["rfilename"] for entry in info["siblings"]]
            if _COMMIT.fullmatch(info["sha"]):
                return info["sha"], [name for name in names if not _UNSAFE_PATH.search(name)]
        raise UserError("The Hub's reply was not in its format. Check HF_ENDPOINT.")


@contextlib.contextmanager
def _get(settings: Settings, repo: str, route: str, what: str) -> Iterator[requests.Response]:
    """Yield the Hub's response. Raise UserError, naming `what` was wanted, if the request fails."""
    token, is_gaia = settings.hf_token, repo == settings.gaia_repo
    copy = "--gaia-dir FOLDER" if is_gaia else "its file as --source"
    sign = bearer(token) or (lambda request: request)  # with no token, .netrc must not stand in for one
    try:
        with retrying_session(retries=3, backoff_seconds=1, longest_wait=60) as session:
            response = session.get(
                f"{settings.hf_endpoint}/{route}", auth=sign, timeout=(10, 60), stream=True
            )
        with response:
            if response.status_code in (401, 403):
                why = "the Hub refused HF_TOKEN" if token else "HF_TOKEN is not set"
                state = "gated" if is_gaia else "gated, private or misspelt"
                raise UserError(_NO_ACCESS.format(repo=repo, state=state, why=why, copy=copy))
            if response.status_code == 404:
                raise UserError(f"The Hub does not have {what} of {repo}. Check its name and --revision.")
            response.raise_for_status()
            yield response
    except requests.RequestException as error:
        raise UserError(
            f"The Hub did not send {what} of {repo} ({type(error).__name__}). "
            f"Try again later. If you have a copy, pass {copy}."
        ) from None
