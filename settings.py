"""Every setting, typed and described once. A field's variable is its name in capitals."""

import codecs
import contextlib
import difflib
import itertools
import json
import os
from collections.abc import Iterable, Iterator, Mapping, Set
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args
from urllib.parse import urlsplit

from dotenv import dotenv_values
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
    model_validator,
)

from redaction import Redactor, hide_secrets, is_placeholder, secrets_in

__all__ = ["ProviderId", "ProviderSettings", "SearchBackend", "Settings", "Stage", "UserError"]


class UserError(Exception):
    """A problem that the user can fix. Its message names the cause and the fix."""


def split_commas(text: str) -> tuple[str, ...]:
    """Return the items of a list such as `a, b`."""
    return tuple(item.strip() for item in text.split(",") if item.strip())


def _split_if_text(value: object) -> object:
    if isinstance(value, str):
        return split_commas(value)
    return value


def _check_url(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError("it must be an address that starts with http:// or https://")
    return url.rstrip("/")


def clean_key(text: str) -> str:
    """Return a key without the quotes and spaces that were copied with it."""
    return text.strip(" \t\r\n\u00a0\u200b\ufeff\"'`“”‘’")


def _check_key(key: SecretStr) -> SecretStr:
    text = clean_key(key.get_secret_value())
    if not (text.isascii() and text.isprintable()):
        raise ValueError("it holds a line break or another character that no key has; copy it again")
    return SecretStr(text)


def _check_json(value: object) -> str:
    text = value if isinstance(value, str) else json.dumps(value)
    with contextlib.suppress(ValueError):
        if not text or isinstance(json.loads(text), dict):
            return text
    raise ValueError('it must be a JSON object, as in {"seed": 1}')


ProtocolId = Literal["chat", "responses", "messages", "gemini"]
ProviderId = Literal[
    "openai", "groq", "cerebras", "google", "openrouter", "hf", "ollama", "llamacpp", "embedded",
    "anthropic", "mistral", "deepseek", "azure",
]  # fmt: skip
SearchBackend = Literal["searxng", "tavily", "serper", "brave", "ddgs", "tavily-keyless", "groq"]
Stage = Literal[
    "compress", "verify", "parallel",
    "plan", "crosscheck", "citations", "critic", "correct", "vote", "subagents",
]  # fmt: skip
_Commas = BeforeValidator(_split_if_text)
_Names = Annotated[tuple[str, ...], _Commas]
_Url = Annotated[str, AfterValidator(_check_url)]
_Key = Annotated[SecretStr, AfterValidator(_check_key)]

_ALIASES = {
    "GOOGLE_API_KEY": "GEMINI_API_KEY",
    "AZURE_API_KEY": "AZURE_OPENAI_API_KEY",
    "AZURE_BASE_URL": "AZURE_OPENAI_ENDPOINT",
    "AZURE_MODEL": "AZURE_OPENAI_DEPLOYMENT",
}
"""The variables that also go by the name that the provider's own documents use."""
_DEPTHS: dict[str, set[Stage]] = {
    "minimal": {"compress", "verify", "parallel"},
    "standard": {"compress", "verify", "parallel", "plan", "crosscheck", "citations", "critic"},
    "full": set(get_args(Stage)),
}
_STEP_CEILING = 40
_STEP_CEILING_AT_FULL_DEPTH = 100
_NEEDED_TO_REPLAY = (
    "agent_max_steps",
    "pipeline_depth",
    "stages_on",
    "stages_off",
    "vote_runs",
    "step_timeout_seconds",
    "sandbox_memory_mb",
)
_MISSPELLING_SIMILARITY = 0.85  # high, since .env also holds other programs' variables


def _setting(default: Any, description: str) -> Any:
    return Field(default, description=description)


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)


class ProviderSettings(_Frozen):
    """One provider's settings. Their variables start with its id, as in GROQ_MODEL."""

    api_key: _Key | None = _setting(None, "The key. Setting it switches the provider on.")
    base_url: _Url | None = _setting(None, "The address of its OpenAI-compatible API.")
    workspace_id: Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]*$")] = _setting(
        "", "For Anthropic: the workspace to use, if the key belongs to none."
    )
    model: _Names = _setting((), "The model, or several to try in order.")
    protocol: ProtocolId | None = _setting(
        None, "How to talk to it. Unset: its own API at its usual address, and `chat` at any other."
    )
    request_interval: NonNegativeFloat = _setting(0, "Least seconds between two requests to one model.")
    max_retries: NonNegativeInt = _setting(10, "How often one request is tried again on a model that fails.")
    context_length: Annotated[int, Field(ge=2000)] | None = _setting(None, "The models' window, in tokens.")
    vision: bool | None = _setting(None, "Whether the models take images. Unset: looked up.")
    price: Annotated[tuple[NonNegativeFloat, NonNegativeFloat], _Commas] | None = _setting(
        None, "Dollars per million tokens, as input,output. Unset: looked up."
    )
    free_key: bool | None = _setting(
        None,
        "Whether the key is free, so that its scarce models are rationed and a second try costs nothing. "
        "Unset: found out from its replies.",
    )


_PROVIDER_VARIABLES = dict.fromkeys(
    f"{provider}_{field}"
    for provider, field in itertools.product(get_args(ProviderId), ProviderSettings.model_fields)
)
"""Names such as `groq_api_key`. It is a dict for its order and its quick look-ups."""


class Settings(_Frozen):
    """The settings of one run. `Settings()` holds the defaults; `Settings.load()` reads the user's."""

    # Models
    providers: Mapping[ProviderId, ProviderSettings] = Field(default_factory=dict)
    llm_provider: ProviderId | None = _setting(None, "The provider to try first.")
    llm_model: _Names = _setting((), "The first provider's model, or several in order (--model).")
    provider_fallback_order: Annotated[tuple[ProviderId, ...], _Commas] = _setting(
        (), "The providers to use, in order. Unset: all that are set up, the roomiest first."
    )
    provider_fallback_enabled: bool = _setting(True, "Move to another provider when one is used up.")
    detect_local_servers: bool = _setting(True, "With no key but HF_TOKEN, look for Ollama and llama.cpp.")
    action_format: Literal["auto", "tool", "json", "text"] = _setting(
        "auto", "How the model gives its code. `auto` tries the others in turn, and remembers what works."
    )
    model_timeout_seconds: PositiveFloat = _setting(300, "How long to wait for one reply.")
    temperature: Annotated[float, Field(ge=0, le=2)] | None = _setting(
        None, "How freely the model samples. Unset: 0.2, or its own for a reasoning model and in a vote."
    )
    llm_extra_body: Annotated[str, BeforeValidator(_check_json)] = _setting(
        "", "JSON to add to the first provider's chat requests. A null takes one of our fields out."
    )
    context_tokens: Annotated[int, Field(ge=2000)] | None = _setting(
        None, "A cap on one request, reply included. Unset: what the model and the key allow."
    )

    # The agent
    solver: Literal["agent", "arithmetic", "model-planner"] = _setting(
        "agent", "Who answers: the agent, the arithmetic solver, or that solver with a model as its planner."
    )
    my_agent: str = _setting("", "A file whose `agent = GaiaAgent(...)` answers everywhere (--my-agent).")
    agent_max_steps: PositiveInt = _setting(
        12, "Steps before an agent that finds nothing new must answer. If you set it, a hard limit."
    )
    step_ceiling: PositiveInt | None = _setting(
        None, "Steps before even one that does must answer. Unset: 40, or 100 at full depth."
    )
    question_timeout_seconds: PositiveFloat = _setting(
        900, "Time before the agent must give its best answer. Waiting for a quota does not count."
    )
    concurrency: PositiveInt | None = _setting(
        None, "Questions at once. Unset: up to 20, by the key's limits and the memory, or 1 on a local model."
    )
    pipeline_depth: Literal["minimal", "standard", "full"] = _setting("minimal", "Which stages run.")
    stages_on: Annotated[tuple[Stage, ...], _Commas] = _setting((), "Stages to add to that depth.")
    stages_off: Annotated[tuple[Stage, ...], _Commas] = _setting((), "Stages to take out of that depth.")
    whole_outputs: PositiveInt | None = _setting(
        None, "How many of the newest outputs `compress` leaves whole. Unset: as many as fit."
    )
    vote_runs: Annotated[int, Field(ge=1, le=16)] = _setting(3, "Attempts in a vote.")
    second_try: Literal["auto", "on", "off"] = _setting(
        "auto",
        "Answer each question again at the end of a run. "
        "`auto`: only on a key known to be free, and where the answers are not known.",
    )
    think_mode: Literal["auto", "on", "off"] = _setting("auto", "Reasoning; auto decides for each question.")
    reasoning_effort: Literal["low", "medium", "high"] = _setting(
        "medium", "How hard to reason when it is on."
    )
    self_evolve: bool = _setting(False, "Record which tools solved each question, never its answer.")
    retriever_enabled: bool = _setting(False, "Give the agent those records as hints on similar questions.")

    # Budgets
    question_token_budget: PositiveInt | None = _setting(
        None, "Tokens before a question's best answer is due."
    )
    question_cost_budget: PositiveFloat | None = _setting(None, "The same in dollars.")
    run_token_budget: PositiveInt | None = _setting(None, "Tokens before a run pauses.")
    run_cost_budget: PositiveFloat | None = _setting(None, "The same in dollars.")

    # The sandbox
    step_timeout_seconds: PositiveFloat = _setting(60, "Time for one step's code, tool calls excluded.")
    sandbox_memory_mb: Annotated[int, Field(ge=256)] = _setting(4096, "Memory for one question's code.")
    sandbox_disk_mb: PositiveInt = _setting(2048, "Room for one question's files, singly and together.")
    sandbox_web: bool = _setting(
        True, "Let the code make HTTP requests, which the app checks and sends for it."
    )
    sandbox_packages: Literal["any", "listed", "none"] = _setting(
        "any", "What the code may install: any wheel, only the listed packages, or nothing."
    )
    sandbox_trusted: bool = _setting(
        False, "Allow programs, ctypes and unlisted packages where files are not confined, as on Windows."
    )
    keep_files_mb: NonNegativeInt = _setting(
        50, "How much to keep of the files that a question's code wrote."
    )

    # Tools
    mcp_config: Path | None = _setting(None, "A JSON file of `mcpServers`, whose tools the agent gets.")
    skills_dir: Path | None = _setting(None, "A folder that holds a SKILL.md, or a folder of those.")
    tool_timeout_seconds: PositiveFloat = _setting(300, "Time for one tool call.")
    search_backends: Annotated[tuple[SearchBackend, ...], _Commas] = _setting(
        get_args(SearchBackend), "Search services in order; those not set up are skipped."
    )
    searxng_url: _Url | None = _setting(None, "The address of a SearXNG server with JSON output on.")
    tavily_api_key: _Key | None = _setting(None, "A key for Tavily search.")
    tavily_url: _Url | None = _setting(None, "Another address for Tavily's search, with a key or without.")
    serper_api_key: _Key | None = _setting(None, "A key for Serper search.")
    brave_api_key: _Key | None = _setting(None, "A key for Brave search.")
    web_contact: str = _setting("", "Your email or URL, which every site is sent in the User-Agent.")
    wikipedia_contact: str = _setting("", "The same, for Wikimedia alone. Unset: your Space or HF profile.")
    youtube_proxy: _Key | None = _setting(None, "A proxy URL for YouTube, which blocks cloud addresses.")
    allowed_private_hosts: _Names = _setting((), "Private hosts (or host:port) that web tools may reach.")
    browser_enabled: bool | None = _setting(None, "Use a real browser. Unset: wherever Chromium is found.")
    browser_path: Path | None = _setting(None, "Chromium's program. Unset: found on PATH or by Playwright.")
    whisper_model: str = _setting("small", "The local speech model: a faster-whisper size, id or folder.")

    # Benchmarks
    gaia_repo: str = _setting("gaia-benchmark/GAIA", "The Hub dataset behind --source gaia.")
    gaia_config: str = _setting("2023_all", "Its config, such as 2023_level1.")
    gaia_revision: str = _setting("", "Its branch, tag or commit. Unset: the run's own, else the newest.")
    gaia_dir: Path | None = _setting(None, "A local snapshot to use instead of the Hub.")
    dataset_columns: _Names = _setting((), "Which column of a dataset holds what, as question=Q,answer=A.")
    external_agent: str = _setting("", "Someone else's agent to run instead, as module:callable (--agent).")
    external_python: str = _setting("", "The Python that runs it. Unset: this one.")
    dask_scheduler: str = _setting("", "The address of a Dask scheduler to run tasks on (--scheduler).")
    worker_keys: Literal["own", "shared"] = _setting(
        "own", "Whether Dask workers use their own keys, or are sent yours and share their allowance."
    )
    otel_exporter_otlp_endpoint: _Url | None = _setting(None, "An OpenTelemetry collector's HTTP address.")
    otel_exporter_otlp_headers: _Key | None = _setting(None, "Its headers, as name=value,name=value.")
    otel_capture_content: bool = _setting(False, "Also send it questions, replies, code and tool results.")

    # A2A servers
    a2a_token: _Key | None = _setting(None, "The bearer token that `serve` demands of its callers.")
    a2a_participant_token: _Key | None = _setting(None, "The bearer token that green sends to participants.")
    a2a_max_request_mb: PositiveInt = _setting(64, "The largest request that `serve` accepts.")
    a2a_max_tasks: PositiveInt = _setting(8, "Requests that `serve` works on at once.")
    a2a_kept_runs: PositiveInt = _setting(200, "How many of its newest runs green keeps on disk.")

    # The course and the Space
    scoring_api_url: _Url = _setting(
        "https://agents-course-unit4-scoring.hf.space", "The course's scoring API."
    )
    hf_token: _Key | None = _setting(None, "A Hugging Face token, for GAIA's attachments and HF Inference.")
    hf_endpoint: _Url = _setting("https://huggingface.co", "The Hugging Face Hub.")
    hf_username: str = _setting("", "The name to submit under, outside a Space.")
    space_id: str = _setting("", "Your Space as owner/name, for the link to your code. A Space sets it.")
    allowed_users: _Names = _setting((), "On a Space, who besides its owner may use the owner's keys.")
    runs_dataset: str = _setting("", "A private Hub dataset, as owner/name, where the page keeps your runs.")
    runs_dir: Path = _setting(Path(".runs"), "Where runs are kept.")

    _from_environment: frozenset[str] = frozenset()
    """The fields whose values `load` only found in the environment or `.env`. Any others were chosen."""

    @model_validator(mode="before")
    @classmethod
    def _gather_providers(cls, given: dict[str, Any]) -> dict[str, Any]:
        """Let `groq_api_key=...` stand for that one field of `providers`."""
        values = dict(given)
        for name in given:
            if name not in _PROVIDER_VARIABLES:
                continue
            provider, _, field = name.partition("_")
            providers = values.get("providers") or {}
            fields = providers.get(provider, {})
            if isinstance(fields, BaseModel):
                fields = fields.model_dump(exclude_unset=True)
            values["providers"] = {**providers, provider: {**fields, field: values.pop(name)}}
        return values

    @classmethod
    def load(cls, variables: Mapping[str, str] | None = None, /, **overrides: object) -> Self:
        """Read the user's settings. Raise UserError if one is not valid.

        `overrides` outrank `variables`, then comes the environment, and last `./.env`. An override is named
        as its variable is, in lower case. One that is None counts as unset, as does an empty variable.
        """
        hide_secrets(dotenv_variables())  # those of the user's own tools too
        environment = _known_values(_filled(dotenv_variables()) | _filled(os.environ))
        capitalized = {name.upper(): text for name, text in (variables or {}).items()}
        chosen = _known_values(_filled(capitalized))
        for name, value in overrides.items():
            if value is not None:
                chosen[_without_alias(name)] = value

        # The token is also the key of Hugging Face's models, unless they have one of their own.
        if chosen.get("hf_token") and "hf_api_key" not in environment and "providers" not in chosen:
            chosen.setdefault("hf_api_key", chosen["hf_token"])
        if "hf_token" in environment and "hf_token" not in chosen:
            environment.setdefault("hf_api_key", environment["hf_token"])
        if "providers" in chosen:  # it replaces all of the environment's
            for name in _PROVIDER_VARIABLES:
                environment.pop(name, None)

        from_environment = _fields_of(environment) - _fields_of(chosen)
        return cls._checked(environment | chosen, from_environment)

    @classmethod
    def variables(cls) -> list[str]:
        """Return the name of every variable that `load` reads."""
        names = [*cls.model_fields, *_PROVIDER_VARIABLES]
        return [name.upper() for name in names if name != "providers"]

    @classmethod
    def misspelt(cls) -> dict[str, str]:
        """Return the names in `./.env` that are nearly a setting's, each with that setting."""
        known = [*cls.variables(), *_ALIASES.values()]
        misspelt = {}
        for name in _read_dotenv():
            if name in known:
                continue
            similar = difflib.get_close_matches(name.upper(), known, n=1, cutoff=_MISSPELLING_SIMILARITY)
            if similar:
                misspelt[name] = similar[0]
        return misspelt

    def but(self, **changes: object) -> Self:
        """Return a copy with some settings changed. Those then count as chosen."""
        values = {name: getattr(self, name) for name in self.model_fields_set}
        return self._checked(values | changes, from_environment=self._from_environment - _fields_of(changes))

    def without(self, names: Iterable[str]) -> Self:
        """Return a copy in which these settings were never set."""
        kept = self.model_fields_set - set(names)
        values = {name: getattr(self, name) for name in kept}
        return self._checked(values, from_environment=self._from_environment & kept)

    def chosen(self) -> dict[str, Any]:
        """Return the settings that were chosen: by a flag, an experiment file, the page or code.

        They may equal the defaults. What only comes from the environment or `.env` is left out.
        """
        return {name: getattr(self, name) for name in self.model_fields_set - self._from_environment}

    @property
    def stages(self) -> set[Stage]:
        """The stages that run: those of the depth, with STAGES_ON and without STAGES_OFF."""
        stages = _DEPTHS[self.pipeline_depth] | set(self.stages_on)
        return stages - set(self.stages_off)

    @property
    def most_steps(self) -> int:
        """The steps that an agent may take while it keeps finding new things."""
        if self.step_ceiling:
            ceiling = self.step_ceiling
        elif "agent_max_steps" in self.model_fields_set:  # a limit that was set is a hard one
            ceiling = self.agent_max_steps
        elif self.pipeline_depth == "full":
            ceiling = _STEP_CEILING_AT_FULL_DEPTH
        else:
            ceiling = _STEP_CEILING
        return max(ceiling, self.agent_max_steps)

    def for_replay(self) -> dict[str, Any]:
        """Return the settings that a replay needs in order to take the same steps."""
        values = {name: getattr(self, name) for name in _NEEDED_TO_REPLAY}
        return values | {"step_ceiling": self.most_steps}

    def provider(self, provider: ProviderId) -> ProviderSettings:
        """Return one provider's settings, or the defaults."""
        return self.providers.get(provider) or ProviderSettings()

    def public(self) -> dict[str, Any]:
        """Return the settings as JSON-ready data, with keys masked."""
        masked: dict[str, Any] = self.redact(self.model_dump(mode="json"))
        return masked

    def redact(self, value: Any) -> Any:
        """Return text, or lists and dicts of it, as JSON-ready data with every key and password hidden."""
        return self.redactor().json(value)

    def redactor(self) -> Redactor:
        """Return what finds and hides the keys and passwords of these settings and of the environment."""
        return Redactor(self._secrets())

    def _secrets(self) -> Iterator[str]:
        yield from secrets_in(os.environ)
        yield from secrets_in(json.loads(self.llm_extra_body or "{}"))
        for group in (self, *self.providers.values()):
            for _, value in group:
                if isinstance(value, SecretStr):
                    value = value.get_secret_value()
                    if not is_placeholder(value):
                        yield value
                if isinstance(value, str) and "://" in value:
                    yield from _login_and_password(value)

    @classmethod
    def _checked(cls, values: Mapping[str, object], from_environment: Set[str]) -> Self:
        """Return the settings with these values, or raise a UserError that names each bad one."""
        try:
            settings = cls.model_validate(values)
        except ValidationError as error:
            problems = [_explain(problem) for problem in error.errors()]
            raise UserError("\n".join(problems)) from None
        settings._from_environment = frozenset(from_environment)
        return settings


def _explain(problem: Mapping[str, Any]) -> str:
    """Return one of pydantic's errors as a sentence. It never holds the value, which may be a key."""
    parts = [part for part in problem["loc"] if isinstance(part, str) and part != "providers"]
    variable = "_".join(parts).upper()
    if problem["type"] != "extra_forbidden":
        reason = problem["msg"].removeprefix("Value error, ")
        return f"The setting {variable} is not valid: {reason}."
    similar = difflib.get_close_matches(variable, Settings.variables(), n=1)
    advice = f"Did you mean {similar[0].lower()}?" if similar else "docs/reference/settings.md lists them."
    return f"There is no setting {'_'.join(parts)}. {advice}"


def _filled(variables: Mapping[str, str]) -> dict[str, str]:
    """Return the variables that have a value, without the spaces around it."""
    return {name: text.strip() for name, text in variables.items() if text and text.strip()}


def _known_values(variables: Mapping[str, str]) -> dict[str, object]:
    """Return those of the variables that are settings, by their names in lower case."""
    values: dict[str, object] = {}
    for name in Settings.variables():
        if name in variables:
            values[name.lower()] = variables[name]
    for name, alias in _ALIASES.items():
        if alias in variables:
            values.setdefault(name.lower(), variables[alias])
    return values


def _without_alias(name: str) -> str:
    """Return `google_api_key` for `gemini_api_key`, and a name that is no alias as it is."""
    for variable, alias in _ALIASES.items():
        if name == alias.lower():
            return variable.lower()
    return name


def _fields_of(names: Iterable[str]) -> set[str]:
    """Return the fields of Settings that the names set. `groq_model`, for one, is a part of `providers`."""
    return {"providers" if name in _PROVIDER_VARIABLES else name for name in names}


def _login_and_password(url: str) -> list[str]:
    """Return `me:secret` and `secret` for `https://me:secret@host/path`."""
    after_scheme = url.split("://")[1]
    authority = after_scheme.split("/")[0]
    login, _, _host = authority.rpartition("@")
    _user, _, password = login.partition(":")
    return [login, password]


def export_dotenv() -> None:
    """Put `./.env` into the environment, where a user's own tools and agents look for their keys."""
    os.environ.update(with_dotenv())


def with_dotenv() -> dict[str, str]:
    """Return the environment, with what `./.env` adds to it."""
    variables = dotenv_variables()
    hide_secrets(variables)
    for name, value in os.environ.items():
        if value or name not in variables:
            variables[name] = value
    return variables


def dotenv_variables() -> dict[str, str]:
    """Return the variables that `./.env` gives a value."""
    return {name: value for name, value in _read_dotenv().items() if value}


def _read_dotenv() -> Mapping[str, str | None]:
    path = Path(".env")
    if not path.is_file():
        return {}
    # Windows editors and PowerShell's `>` save with a byte-order mark, or as UTF-16.
    is_utf16 = path.read_bytes().startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return dotenv_values(path, encoding="utf-16" if is_utf16 else "utf-8-sig")
    except UnicodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
