"""Publishes a checkout as a Hugging Face Space."""

import contextlib
import os
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

import httpx2
from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, SpaceHardware
from huggingface_hub.errors import HfHubHTTPError
from pydantic import BaseModel, SecretStr

from harness.integrations.deploy_agent import own_agent
from redaction import hide_secrets
from settings import Settings, UserError, dotenv_variables

_TOP = "README.md LICENSE requirements.txt packages.txt pyproject.toml .env.example"
_FOLDERS = ("docs", "examples")
_TEXT = (".py", ".yaml", ".yml", ".txt", ".j2", ".html", ".css", ".js", ".md", ".svg")
_DATA = (".json", ".jsonl", ".csv", ".tsv")  # only in packages, whose code may read them
_NOT_OFFERED = re.compile(
    r"(?:OLLAMA|LLAMACPP|EXTERNAL|DASK)_.*|.*_(?:DIR|PATH)|SPACE_ID|HF_(?:USERNAME|ENDPOINT|API_KEY)|"
    r"MY_AGENT|MCP_CONFIG|GEMINI_API_KEY"  # the first two become variables, and the last GOOGLE_API_KEY
)


def files_to_publish(root: Path, settings: Settings) -> list[str]:
    """Return the code and its docs. They are chosen by kind, so no `.env`, run or data set goes along."""
    if not all((root / name).is_file() for name in ("app.py", "README.md", "requirements.txt")):
        raise UserError("Run deploy in a clone of gaia-agent: this folder lacks app.py or its companions.")
    paths = [*root.glob("*.py"), *(root / name for name in _TOP.split())]
    paths += [path for name in _FOLDERS for path in _files(root / name, _TEXT)]
    paths += [path for init in root.glob("*/__init__.py") for path in _files(init.parent, _TEXT + _DATA)]
    found = {path.relative_to(root).as_posix() for path in paths if path.is_file() and not path.is_symlink()}
    own_files, variables = own_agent(root, settings)
    own = {path.relative_to(root).as_posix() for path in own_files if path.is_file()}
    ignored = _others(root, "--ignored")
    for variable, value in variables.items():
        if value.partition(":")[0] in ignored:
            raise UserError(f"{variable} names a file that git ignores. Take it out of .gitignore.")
    names = sorted((found | own) - ignored)
    hide_secrets(dotenv_variables())
    for name in names:
        if settings.redact(text := (root / name).read_text(encoding="utf-8", errors="replace")) != text:
            instead = " Write ${ITS_NAME} in its place." if name == variables.get("MCP_CONFIG") else ""
            raise UserError(f"{name} contains one of your keys. Take it out, and keep it in .env.{instead}")
    return names


def untracked(root: Path, names: list[str]) -> list[str]:
    """Return those of the files that git does not track, which the user may not mean to publish."""
    return sorted(_others(root).intersection(names))


def _others(root: Path, *options: str) -> set[str]:
    """Return the files that git does not track. There are none if this is not a repository's top folder."""
    if (root / ".git").exists():
        with contextlib.suppress(OSError, subprocess.SubprocessError):
            command = ["git", "ls-files", "-z", "--others", "--exclude-standard", *options]
            listed = subprocess.run(command, cwd=root, capture_output=True, check=True).stdout
            return set(os.fsdecode(listed).split("\0"))
    return set()


def settings_to_offer(settings: Settings) -> dict[str, str]:
    """Return the user's settings and `.env` keys that would mean something on a Space, by variable."""

    def variables(group: BaseModel, prefix: str = "") -> Iterator[tuple[str, str]]:
        for name in sorted(group.model_fields_set - {"providers"}):
            value = getattr(group, name)
            value = value.get_secret_value() if isinstance(value, SecretStr) else value
            yield (
                (prefix + name).upper(),
                ",".join(map(str, value)) if isinstance(value, tuple) else str(value),
            )

    found = dotenv_variables() | dict(variables(settings))
    for provider, own in settings.providers.items():
        found.update(variables(own, f"{provider}_"))
    return {name: value for name, value in found.items() if not _NOT_OFFERED.fullmatch(name)}


class Space:
    """The Space that SPACE_ID names."""

    def __init__(self, settings: Settings) -> None:
        if not re.fullmatch(r"[\w.-]+/[\w.-]+", settings.space_id):
            raise UserError("Name the Space with --space OWNER/NAME.")
        if not settings.hf_token:
            raise UserError("Set HF_TOKEN to a token that may write, from huggingface.co/settings/tokens.")
        self._settings, self._id = settings, settings.space_id
        self._hub = HfApi(settings.hf_endpoint, token=settings.hf_token.get_secret_value())
        self.url = f"{settings.hf_endpoint}/spaces/{self._id}"

    def publish(self, root: Path, names: list[str], private: bool, zerogpu: bool) -> None:
        """Create or update it in one commit, which also removes modules that no longer exist here."""
        hardware = SpaceHardware.ZERO_A10G if zerogpu else None
        with self._explained():
            self._hub.create_repo(
                self._id,
                repo_type="space",
                space_sdk="gradio",
                private=private,
                space_hardware=hardware,
                exist_ok=True,
            )
            if private:  # one that exists already keeps its visibility otherwise
                self._hub.update_repo_settings(self._id, private=True, repo_type="space")
            packages = {name.split("/")[0] for name in names if "/" in name}
            there = self._hub.list_repo_files(self._id, repo_type="space")
            stale = [n for n in there if n.endswith(".py") and n.split("/")[0] in packages and n not in names]
            changes = [CommitOperationAdd(name, root / name) for name in names]
            removals = [CommitOperationDelete(name) for name in stale]
            self._hub.create_commit(
                self._id, [*changes, *removals], commit_message="Deploy", repo_type="space"
            )

    def set_variable(self, name: str, value: str) -> None:
        with self._explained():
            self._hub.add_space_variable(self._id, name, value)

    def set_secret(self, name: str, value: str) -> None:
        with self._explained():
            self._hub.add_space_secret(self._id, name, value)

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        """Turn the Hub's errors into UserErrors that say what to do."""
        try:
            yield
        except HfHubHTTPError as error:
            status = error.response.status_code
            fix = {
                401: "HF_TOKEN was refused. Make a token that may write.",
                402: "Ordinary Spaces need a paid plan. Pass --zerogpu, which free accounts can use.",
                403: "HF_TOKEN must be allowed to write there. On a free account, also pass --zerogpu.",
            }.get(status, "Try again later.")
            said = self._settings.redact(error.server_message or "no reason given")
            raise UserError(f"The Hub answered {status} ({said}). {fix}") from None
        except (httpx2.HTTPError, ValueError) as error:
            raise UserError(self._settings.redact(f"The Space was not updated: {error}")) from None


def _files(folder: Path, kinds: tuple[str, ...]) -> Iterator[Path]:
    if folder.is_dir() and not folder.is_symlink() and not (folder / "run.json").exists():
        for path in folder.iterdir():
            if not path.name.startswith("."):
                yield from [path] if path.suffix in kinds and path.is_file() else _files(path, kinds)
