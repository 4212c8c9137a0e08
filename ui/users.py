"""Decides who the user is, which keys they may spend, and where their runs are kept."""

import contextlib
import math
import os
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from starlette.requests import Request

from agent.models import catalogue
from agent.runtime.my_agent import brings_a_model, with_agents_settings
from agent.sandbox.level import level
from harness import submission
from harness.folders import default_folder
from harness.store import archive
from harness.store.run_folder import RunFolder
from harness.store.sweep_folder import SweepFolder, sweeps_in
from settings import Settings, UserError, clean_key
from tools.support.context import safe_name
from ui.state import SOURCES, Choices, FieldHashes, UserState, UserStates

# What a visitor's run may take of a Space that ten people share.
_VISITOR_LIMITS = {"sandbox_memory_mb": 2048, "sandbox_disk_mb": 256, "keep_files_mb": 5, "vote_runs": 3}
_VISITOR_CONCURRENCY = 3
# The owner's settings that apply to visitors too. They are listed, so that a new one is private by default.
_SHARED_WITH_VISITORS = (
    "agent_max_steps",
    "step_ceiling",
    "question_timeout_seconds",
    "step_timeout_seconds",
    "model_timeout_seconds",
    "pipeline_depth",
    "scoring_api_url",
    "hf_endpoint",
    "space_id",
    "runs_dir",
    "whisper_model",
    "search_backends",
    "tavily_url",
    "sandbox_web",
    "browser_enabled",
    "browser_path",
)
_KEY_IS_GONE = (
    "Paste your key again under Set-up. Keys are kept only in memory, and yours is no longer there."
)


@dataclass(frozen=True)
class Login:
    """Who is signed in with Hugging Face. The name is empty if nobody is."""

    name: str = ""
    oauth_token: str | None = None


def login_of(request: Request) -> Login:
    """Return the login in a request's cookie, unless it has expired."""
    session = request.scope.get("session", {})
    oauth = session.get("oauth_info")
    if not oauth or oauth.get("expires_at", math.inf) < time.time():
        return Login()
    return Login(oauth["userinfo"]["preferred_username"], oauth["access_token"])


@dataclass(frozen=True, eq=False)
class User:
    """The person behind a request, with the settings that apply to them and what they have chosen."""

    name: str
    """Their Hugging Face name. It is empty on one's own machine."""
    trusted: bool
    """Whether they are the owner or one of ALLOWED_USERS. Anyone else is a visitor."""
    settings: Settings
    state: UserState
    login_token: str | None = field(default=None, repr=False)

    @property
    def is_trusted_on_space(self) -> bool:
        """Whether they are signed in, and may use the Space's secrets."""
        return bool(self.name) and self.trusted

    @property
    def username(self) -> str:
        """The name to submit under: the login's on a Space, else the typed one."""
        return self.name or self.state.choices.username

    @property
    def code_link(self) -> str:
        """The link to submit: the Space's own, or else the typed one."""
        typed = self.state.choices.code_link
        if typed and not self.name:
            return typed
        # Even on one's own machine, since the choices may have been saved before `deploy` made a Space.
        return submission.code_link(self.settings)

    def runs(self) -> dict[str, RunFolder]:
        """Return this user's runs by name, the newest first. Those of sweeps follow, as `sweep/run`."""
        runs = archive.runs_in(self.settings.runs_dir)
        for sweep in self.sweeps().values():
            with contextlib.suppress(UserError):  # the Runs tab says that it is damaged
                runs |= {self.name_of(folder): folder for folder in sweep.begun_runs().values()}
        return runs

    def sweeps(self) -> dict[str, SweepFolder]:
        """Return this user's sweeps by name, the newest first."""
        return sweeps_in(self.settings.runs_dir)

    def find_sweep(self, name: str) -> SweepFolder:
        """Return this user's sweep of that name, which is looked up as a run's is."""
        sweep = self.sweeps().get(name)
        if not sweep:
            raise UserError("That sweep is no longer here. Choose another under Runs.")
        return sweep

    def find_run(self, name: str) -> RunFolder:
        """Return this user's run of that name. The name is looked up, so it can never act as a path."""
        folder = self.runs().get(name)
        if not folder:
            raise UserError("That run is no longer here. Choose another under Runs.")
        return folder

    def name_of(self, folder: RunFolder) -> str:
        """Return the name by which `find_run` finds one of this user's runs."""
        return folder.path.relative_to(self.settings.runs_dir).as_posix()

    def source(self) -> str:
        """Return the source that the Run tab shows: the chosen one, or else the one that suits the model."""
        if self.state.source in SOURCES:
            return self.state.source
        has_course_run = default_folder("course", self.settings).exists()
        if not has_course_run and self.has_only_embedded():
            return "practice"
        return "course"

    def current_run(self) -> RunFolder:
        """Return the folder that the Run tab works on. It is named after its source."""
        return default_folder(self.source(), self.settings)

    def choose(self, fields: Mapping[str, Any], field_hashes: FieldHashes) -> None:
        """Take as choices the fields that were edited in a browser tab."""
        edited = self.state.choose(fields, field_hashes)
        if "limit" in edited:
            self.state.limit_source = self.source()
        self.settle_limit()
        if edited and self.trusted:  # so that they can be saved. A visitor's folder counts towards a quota.
            with contextlib.suppress(OSError):
                self.settings.runs_dir.mkdir(parents=True, exist_ok=True)

    def settle_limit(self) -> None:
        """Drop a limit that was typed for the other source, or a practice one would cut the course short."""
        if self.state.choices.limit and self.state.limit_source != self.source():
            self.state.choices.limit = 0

    def pays_with_login(self, settings: Settings) -> bool:
        """Return whether a run with these settings has the user's sign-in as its model's key."""
        key = settings.provider("hf").api_key
        if settings.llm_provider != "hf" or not key:
            return False
        return key.get_secret_value() == self.login_token

    def run_settings(self) -> Settings:
        """Return the settings for a run: this user's own, with the page's choices applied."""
        if not (self.trusted or level().full):
            raise UserError(
                "This Space cannot fully confine code, so it runs only for its owner. Duplicate it to use it."
            )
        settings = self._with_pasted_key(self.settings_with_token())

        # A field that is left blank must not be passed on, or it would outrank the agent's own file.
        choices = self.state.choices
        changes: dict[str, Any] = {}
        if choices.model.strip():
            changes["llm_model"] = choices.model.strip()
        if choices.depth:
            changes["pipeline_depth"] = choices.depth
        if not self.trusted:
            changes["concurrency"] = _visitors_concurrency(choices)
        elif choices.concurrency:
            changes["concurrency"] = choices.concurrency
        return settings.but(**changes, **self._typed_contact())

    def _typed_contact(self) -> dict[str, str]:
        """Return the typed name and link as settings, since Wikipedia allows more to a user it can reach."""
        typed = {}
        if self.username:
            typed["hf_username"] = self.username
        has_set_one = self.settings.wikipedia_contact or self.settings.web_contact
        if self.code_link and not has_set_one:
            typed["wikipedia_contact"] = self.code_link
        return typed

    def settings_with_token(self) -> Settings:
        """Return this user's settings, with the Hugging Face token that they pasted, if any."""
        pasted = clean_key(self.state.choices.token)
        token = "".join(letter for letter in pasted if letter.isascii() and not letter.isspace())
        if token and token.isprintable():
            return self.settings.but(hf_token=token)
        return self.settings

    def has_only_embedded(self) -> bool:
        """Return whether the small embedded model is all that this user has."""
        try:
            settings = with_agents_settings(self.run_settings())
            if brings_a_model(settings):
                return False
            first_provider = catalogue.chosen_providers(settings)[0]
        except UserError:  # they meant to use another, and are told what is wrong with it
            return False
        return first_provider.id == "embedded"

    def _with_pasted_key(self, settings: Settings) -> Settings:
        """Return the settings with the pasted key's provider in first place, if there is such a key."""
        key = clean_key(self.state.choices.key)
        if not key:
            if self.state.had_key:
                raise UserError(_KEY_IS_GONE)
            return settings
        provider = catalogue.provider_of(key, self.state.choices.provider)
        providers: dict[str, Any] = {}
        if self.trusted:
            providers.update(settings.providers.items())
        # A pasted key goes to its provider's own address, whatever gateway the owner's keys go through.
        providers[provider] = {"api_key": key, "workspace_id": settings.provider(provider).workspace_id}
        settings = settings.but(providers=providers, llm_provider=provider)
        if settings.llm_model:  # it was meant for another provider
            settings = settings.but(llm_model=())
        return settings


def _visitors_concurrency(choices: Choices) -> int:
    if choices.depth == "full":  # a vote multiplies the sandboxes
        return 1
    wanted = choices.concurrency or _VISITOR_CONCURRENCY
    return min(wanted, _VISITOR_CONCURRENCY)


class Users:
    """Turns a login into a `User`. `settings` are those of the owner, who started the page."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        # This is Gradio's own test for a Space. Anywhere else its login is a mock.
        self.on_space = os.environ.get("SYSTEM") == "spaces" and bool(os.environ.get("SPACE_ID"))
        self._states = UserStates()

    def find(self, name: str | None = None, oauth_token: str | None = None) -> User:
        """Return the user for a login. Take both arguments from the login cookie, never from a field."""
        if not self.on_space:
            user = self._local_user()
        elif name:
            user = self._signed_in_user(name, oauth_token)
        else:
            raise UserError("Sign in with Hugging Face first.")
        user.settle_limit()
        return user

    def of_request(self, request: Request) -> User:
        """Return the user who made a request. Raise UserError if they must sign in first."""
        login = login_of(request)
        return self.find(login.name, login.oauth_token)

    def save_state(self, user: User) -> None:
        self._states.save(user.settings.runs_dir)

    def trusted_folders(self) -> list[Path]:
        """Return the folders that hold the runs of the owner and of ALLOWED_USERS."""
        if not self.on_space:
            return [self.settings.runs_dir]
        return [self._folder_of(name) for name in self._trusted_names()]

    def _trusted_names(self) -> list[str]:
        owner, _, _ = self.settings.space_id.partition("/")
        return [name.lower() for name in (owner, *self.settings.allowed_users)]

    def _folder_of(self, name: str) -> Path:
        return self.settings.runs_dir / "users" / safe_name(name.lower())

    def _local_user(self) -> User:
        defaults = Choices(username=self.settings.hf_username, code_link=submission.code_link(self.settings))
        state = self._states.of(self.settings.runs_dir, defaults)
        return User(name="", trusted=True, settings=self.settings, state=state)

    def _signed_in_user(self, name: str, oauth_token: str | None) -> User:
        trusted = name.lower() in self._trusted_names()
        runs_dir = self._folder_of(name)
        state = self._states.of(runs_dir, Choices())
        settings = self.settings
        if not trusted:
            settings = _for_visitor(settings)
        elif state.use_login:
            settings = _without_hf_secret(settings)

        changes: dict[str, Any] = {"runs_dir": runs_dir, "hf_username": name, "detect_local_servers": False}
        if oauth_token and not settings.hf_token:
            changes["hf_token"] = oauth_token
        has_owners_model = trusted and (catalogue.any_set_up(settings) or settings.llm_provider)
        if not has_owners_model:  # then Hugging Face Inference answers, on the login's own credit
            endpoint = self.settings.provider("hf").model_dump(include={"base_url", "protocol"})
            changes["providers"] = {"hf": {"api_key": oauth_token, **endpoint}}
            changes["llm_provider"] = "hf"
        return User(name, trusted, settings.but(**changes), state, oauth_token)


def _without_hf_secret(settings: Settings) -> Settings:
    providers = dict(settings.providers)
    providers.pop("hf", None)
    return settings.but(hf_token=None, providers=providers)


def _for_visitor(owners: Settings) -> Settings:
    """Return a visitor's settings: the defaults, a few of the owner's, and the visitor limits."""
    shared = {
        name: getattr(owners, name) for name in _SHARED_WITH_VISITORS if name in owners.model_fields_set
    }
    packages = "listed"
    if owners.sandbox_packages == "none":
        packages = "none"
    return Settings().but(**shared, **_VISITOR_LIMITS, sandbox_packages=packages)
