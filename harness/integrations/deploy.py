"""Publishes files as a Hugging Face Space. deploy_files.py chooses them."""

import contextlib
import re
from collections.abc import Iterator

import httpx2
from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, SpaceHardware
from huggingface_hub.errors import HfHubHTTPError
from pydantic import BaseModel, SecretStr

from settings import Settings, UserError, dotenv_variables

_NOT_OFFERED = re.compile(
    r"""
    (?:OLLAMA|LLAMACPP|EXTERNAL|DASK)_.* | .*_(?:DIR|PATH)  # these describe this machine
    | SPACE_ID | HF_(?:USERNAME|ENDPOINT|API_KEY)
    | MY_AGENT | MCP_CONFIG | SKILLS_DIR                    # these become variables, not secrets
    | GEMINI_API_KEY                                        # this is offered as GOOGLE_API_KEY
    """,
    re.VERBOSE,
)
_FIX_BY_STATUS = {
    401: "HF_TOKEN was refused. Make a token that may write.",
    402: "This Space needs a paid plan. Pass --static, with another name after --space.",
    403: "HF_TOKEN must be allowed to write there. Check it, and the owner's name.",
}


class GradioRefused(UserError):
    """The Hub will not make a Gradio Space for this account."""


def settings_to_offer(settings: Settings) -> dict[str, str]:
    """Return the user's settings and `.env` keys that would mean something on a Space, by variable."""
    variables = dotenv_variables() | _as_variables(settings)
    for provider, provider_settings in settings.providers.items():
        variables |= _as_variables(provider_settings, prefix=f"{provider}_")
    return {name: value for name, value in variables.items() if not _NOT_OFFERED.fullmatch(name)}


def _as_variables(group: BaseModel, prefix: str = "") -> dict[str, str]:
    """Return the settings that the user gave, as they would be written in .env."""
    variables = {}
    for name in sorted(group.model_fields_set - {"providers"}):
        value = getattr(group, name)
        if isinstance(value, SecretStr):
            text = value.get_secret_value()
        elif isinstance(value, tuple):
            text = ",".join(str(item) for item in value)
        else:
            text = str(value)
        variables[(prefix + name).upper()] = text
    return variables


class Space:
    """The Space that SPACE_ID names."""

    def __init__(self, settings: Settings) -> None:
        if not re.fullmatch(r"[\w.-]+/[\w.-]+", settings.space_id):
            raise UserError("Name the Space with --space OWNER/NAME.")
        if not settings.hf_token:
            raise UserError("Set HF_TOKEN to a token that may write, from huggingface.co/settings/tokens.")
        self._settings = settings
        self._id = settings.space_id
        self._hub = HfApi(settings.hf_endpoint, token=settings.hf_token.get_secret_value())
        self.url = f"{settings.hf_endpoint}/spaces/{self._id}"

    def sdk(self) -> str | None:
        """Return its kind, such as "gradio" or "static", or None if it does not exist yet."""
        with self._explained():
            try:
                return self._hub.space_info(self._id).sdk or "gradio"
            except HfHubHTTPError as error:
                if error.response.status_code != 404:
                    raise
        return None

    def create(self, sdk: str, private: bool, zerogpu: bool = False) -> None:
        """Create it, unless it exists. Raise GradioRefused if the account may not have one of this kind."""
        hardware = SpaceHardware.ZERO_A10G if zerogpu else None
        with self._explained():
            try:
                self._hub.create_repo(
                    self._id,
                    repo_type="space",
                    space_sdk=sdk,
                    private=private,
                    space_hardware=hardware,
                    exist_ok=True,
                )
            except HfHubHTTPError as error:
                # An unpaid plan gives 402. The status for an account too new for ZeroGPU is not documented.
                reason = self._describe(error)
                is_about_account = error.response.status_code in (402, 403) or "zerogpu" in reason.lower()
                if sdk == "gradio" and is_about_account:
                    raise GradioRefused(f"No Gradio Space was made. {reason}") from None
                raise

    def make_private(self) -> None:
        with self._explained():
            self._hub.update_repo_settings(self._id, private=True, repo_type="space")

    def publish(self, files: dict[str, bytes]) -> list[str]:
        """Upload the files in one commit, which also removes modules that no longer exist here.

        The library sends binary and large files through LFS or Xet, as the Hub demands. It skips those
        that a .gitignore in the Space covers, and their names are returned.
        """
        folders = {_top_name(name) for name in files if "/" in name}
        with self._explained():
            modules = [name for name in self._files() if name.endswith(".py")]
            stale = [name for name in modules if _top_name(name) in folders and name not in files]
            changes = [CommitOperationAdd(name, content) for name, content in files.items()]
            removals = [CommitOperationDelete(name) for name in stale]
            self._hub.create_commit(
                self._id, [*changes, *removals], commit_message="Deploy", repo_type="space"
            )
            return sorted(files.keys() - self._files())

    def set_variable(self, name: str, value: str) -> None:
        with self._explained():
            self._hub.add_space_variable(self._id, name, value)

    def set_secret(self, name: str, value: str) -> None:
        with self._explained():
            self._hub.add_space_secret(self._id, name, value)

    def _files(self) -> set[str]:
        return set(self._hub.list_repo_files(self._id, repo_type="space"))

    def _describe(self, error: HfHubHTTPError) -> str:
        reason = self._settings.redact(error.server_message or "no reason given")
        return f"The Hub answered {error.response.status_code} ({reason})."

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        """Turn the Hub's errors into UserErrors that say what to do."""
        try:
            yield
        except HfHubHTTPError as error:
            fix = _FIX_BY_STATUS.get(error.response.status_code, "Try again later.")
            raise UserError(f"{self._describe(error)} {fix}") from None
        except (httpx2.HTTPError, ValueError) as error:
            raise UserError(self._settings.redact(f"The Space was not updated: {error}")) from None


def _top_name(path: str) -> str:
    top, _, _ = path.partition("/")
    return top
