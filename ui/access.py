"""Decide who the user is, which keys they may spend, and where their runs are kept."""

import os
import time
from dataclasses import dataclass
from pathlib import Path

from starlette.requests import Request

from agent.models import catalogue
from agent.runtime.my_agent import brings_a_model, with_agents_settings
from agent.sandbox.level import level
from harness import submission
from harness.store import archive
from harness.store.run_folder import RunFolder
from settings import Settings, UserError, clean_key
from tools.support.context import safe_name
from ui.state import Choices, State, States

# What a visitor's run may take of a Space that ten people share.
_VISITOR_LIMITS = {"sandbox_memory_mb": 2048, "sandbox_disk_mb": 256, "keep_files_mb": 5, "vote_runs": 3}
VISITOR_CONCURRENCY = 3
KEY_IS_GONE = "Paste your key again under Set-up. Keys are kept only in memory, and yours is no longer there."


def login_of(request: Request) -> tuple[str, str | None]:
    """Return the name and OAuth token in a request's login cookie, or ("", None) if it has no valid one."""
    login = request.scope.get("session", {}).get("oauth_info")
    if not login or login.get("expires_at", float("inf")) < time.time():
        return "", None
    return login["userinfo"]["preferred_username"], login["access_token"]


@dataclass(frozen=True)
class User:
    """The person behind a request, with the settings that apply to them and what they have chosen."""

    name: str  # empty on one's own machine
    trusted: bool  # the owner or one of ALLOWED_USERS; anyone else is a visitor
    settings: Settings
    state: State

    def find_run(self, name: str) -> RunFolder:
        """Return this user's run of that name. The name is looked up, so it can never act as a path."""
        if folder := archive.runs_in(self.settings.runs_dir).get(name):
            return folder
        raise UserError("That run is no longer here. Choose another under Runs.")

    def submitter(self) -> tuple[str, str]:
        """Return the name and code link to submit under: the login's on a Space, else the typed ones."""
        if self.name:
            return self.name, submission.code_link(self.settings)
        # The choices may have been saved before `deploy` made a Space.
        code_link = self.state.choices.code_link or submission.code_link(self.settings)
        return self.state.choices.username, code_link

    def run_settings(self) -> Settings:
        """Return the settings for a run: this user's own, with the page's choices applied."""
        if not (self.trusted or level().full):
            raise UserError(
                "This Space cannot fully confine code, so it runs only for its owner. Duplicate it to use it."
            )
        settings, choices = self.with_token(), self.state.choices
        if key := clean_key(choices.key):
            # A pasted key goes to its provider's own address, whatever gateway the owner's keys go through.
            provider = catalogue.provider_of(key, choices.provider)
            others = settings.providers if self.trusted else {}
            settings = settings.but(
                providers={**others, provider: {"api_key": key}}, llm_provider=provider, llm_model=()
            )
        elif self.state.had_key:
            raise UserError(KEY_IS_GONE)
        concurrency = choices.concurrency or settings.concurrency
        if not self.trusted:
            concurrency = min(concurrency or VISITOR_CONCURRENCY, VISITOR_CONCURRENCY)
            if choices.depth == "full":  # a vote multiplies the sandboxes
                concurrency = 1
        return settings.but(
            llm_model=choices.model.strip() or settings.llm_model,
            pipeline_depth=choices.depth or settings.pipeline_depth,
            concurrency=concurrency,
        )

    def with_token(self) -> Settings:
        """Return this user's settings, with the Hugging Face token that they pasted, if any."""
        token = "".join(filter(str.isascii, "".join(clean_key(self.state.choices.token).split())))
        return self.settings.but(hf_token=token) if token and token.isprintable() else self.settings

    def has_only_embedded(self) -> bool:
        """Return whether the small embedded model is all that this user has."""
        try:
            settings = with_agents_settings(self.run_settings())
            return not brings_a_model(settings) and catalogue.chosen_providers(settings)[0].id == "embedded"
        except UserError:  # they meant to use another, and are told what is wrong with it
            return False


class Access:
    """Turns a login into a `User`."""

    def __init__(self, settings: Settings) -> None:
        self.settings, self.states = settings, States()
        # This is Gradio's own test for a Space. Anywhere else its login is a mock.
        self.on_space = os.environ.get("SYSTEM") == "spaces" and bool(os.environ.get("SPACE_ID"))

    def trusted_names(self) -> list[str]:
        return [name.lower() for name in (self.settings.space_id.split("/")[0], *self.settings.allowed_users)]

    def folder_of(self, name: str) -> Path:
        """Return the folder of a signed-in user's runs."""
        return self.settings.runs_dir / "users" / safe_name(name.lower())

    def user(self, name: str | None = None, oauth_token: str | None = None) -> User:
        """Return the user for a login. Take both arguments from the login cookie, never from a field."""
        settings = self.settings
        if not self.on_space:
            given = Choices(username=settings.hf_username, code_link=submission.code_link(settings))
            return User("", True, settings, self.states.of(settings.runs_dir, given))
        if not name:
            raise UserError("Sign in with Hugging Face first.")
        trusted, state = name.lower() in self.trusted_names(), self.states.of(self.folder_of(name), Choices())
        if not trusted:
            settings = _for_visitor(settings)
        elif state.use_login:
            others = {id_: own for id_, own in settings.providers.items() if id_ != "hf"}
            settings = settings.but(hf_token=None, providers=others)
        changes: dict[str, object] = {
            "runs_dir": self.folder_of(name),
            "hf_username": name,
            "hf_token": settings.hf_token or oauth_token,
            "detect_local_servers": False,
        }
        if not trusted or not (catalogue.any_set_up(settings) or settings.llm_provider):
            own = {"api_key": oauth_token, "base_url": self.settings.provider("hf").base_url}
            changes |= {"providers": {"hf": own}, "llm_provider": "hf"}
        return User(name, trusted, settings.but(**changes), state)


def _for_visitor(owner: Settings) -> Settings:
    """Return a visitor's settings: the defaults, a few of the owner's, and the visitor limits."""
    # A list of what is shared, so that a setting added later is private by default.
    shared = """
        agent_max_steps question_timeout_seconds step_timeout_seconds model_timeout_seconds pipeline_depth
        scoring_api_url hf_endpoint space_id runs_dir whisper_model search_backends sandbox_web
        browser_enabled browser_path step_ceiling tavily_url
    """
    chosen = {name: getattr(owner, name) for name in shared.split() if name in owner.model_fields_set}
    packages = "none" if owner.sandbox_packages == "none" else "listed"
    return Settings().but(**chosen, **_VISITOR_LIMITS, sandbox_packages=packages)
