"""Finds how the user's settings differ from those that a run's answers began with.

Repeats are pooled and a sweep's runs are compared, so for them a difference is a reason to stop. The stored
values are only compared and shown here, because a run may have come from anyone.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

from agent.models import catalogue
from agent.runtime.my_agent import brings_a_model
from harness.experiment import SHORT_NAMES
from harness.sources import gaia
from harness.status import START_OVER
from harness.store import run_info
from harness.store.records import Row
from harness.store.run_folder import RunFolder
from harness.store.starts import Start, starts_of
from settings import ProviderId, Settings, UserError

NOTICE_START = "The answers so far"
TRUST_WARNING = (
    "If someone sent you this, use no program, path, address or limit in it that you do not trust."
)

# A setting that is not named here counts, so a new one does too.
_FREE_TO_CHANGE = (
    "allowed_private_hosts",
    "allowed_users",
    "browser_path",
    "concurrency",
    "dask_scheduler",
    "dataset_columns",
    "detect_local_servers",
    "keep_files_mb",
    "model_timeout_seconds",
    "run_cost_budget",
    "run_token_budget",
    "scoring_api_url",
    "searxng_url",
    "self_evolve",
    "space_id",
    "tavily_url",
    "web_contact",
    "wikipedia_contact",
    "worker_keys",
    "youtube_proxy",
)
_FREE_PREFIXES = ("a2a_", "gaia_", "hf_", "otel_", "runs_")
_CHOOSE_MODELS = ("llm_provider", "llm_model", "provider_fallback_order")
_OF_A_PROVIDER = ("base_url", "model", "protocol", "context_length", "vision")
_FLAGS = {setting: flag for flag, setting in SHORT_NAMES.items()}
"""The settings that have a flag, each with that flag's name as a file has it."""
_FLAGS |= {"solver": "solver", "my_agent": "my_agent"}


@dataclass(frozen=True)
class Change:
    """A setting whose value is not what it was. An empty value means that it is unset."""

    name: str
    before: str
    now: str

    def in_words(self) -> str:
        """Return the change for a reader who knows no flags, as in `model was a and is now b`."""
        name = _FLAGS.get(self.name, self.name)
        words = name.removeprefix("llm_").replace("_", " ")
        return f"{words} was {self.before or 'the default'} and is now {self.now or 'the default'}"

    def as_flag(self) -> str:
        """Return the flag or variable that undoes the change."""
        if self.name in _FLAGS:
            flag = _FLAGS[self.name].replace("_", "-")
            return self._undone(f"--{flag}", " ")
        return self._undone(self.name.upper(), "=")

    def as_yaml(self) -> str:
        """Return the line of a sweep's file that undoes the change."""
        return self._undone(_FLAGS.get(self.name, self.name), ": ")

    def _undone(self, name: str, separator: str) -> str:
        wanted = f"{name}{separator}{self.before}" if self.before else f"no {name}"
        return f"{wanted} (it is now {self.now or 'unset'})"


@dataclass(frozen=True)
class Beginning:
    """What a run's first answers were made with."""

    source: str
    start: Start
    models: tuple[str, ...]
    """Those that gave its answers, as provider/model."""

    @classmethod
    def of(cls, folder: RunFolder) -> Self | None:
        """Return None for a run with no answer, whose settings are still free to be corrected."""
        for repeat in folder.repeats():
            if not repeat.exists():
                continue
            answered = [row for row in repeat.rows().values() if row.answered]
            if answered:
                starts = starts_of(repeat)
                before_any_answer = [start for start in starts if not start.had_answers] or starts
                return cls(repeat.info()["source"], before_any_answer[-1], _models_of(answered))
        return None

    def providers(self) -> list[ProviderId]:
        """Return the providers that it had, in the order of use."""
        providers = _provider_ids(self.start.settings)
        if providers:
            return providers
        # With no provider set up, whichever local server was running answered.
        used = [_provider_of(model) for model in self.models[:1]]
        return [provider for provider in catalogue.providers() if provider in used]

    def of_provider(self, provider: str) -> dict[str, Any]:
        """Return the settings that it recorded for one provider."""
        return _stored_fields(self.start.settings, provider)

    def changes(self, settings: Settings, ask_local_server: bool = True) -> list[Change]:
        """Return how the settings differ in what shapes an answer. Keys and the pace do not count.

        A local server is asked which model it would give, since no setting need name it.
        """
        if self.source == "gaia":
            settings = gaia.with_step_limit(settings)
        now = settings.public()
        other_changes = self._other_changes(now, settings.most_steps)
        if settings.solver == "arithmetic" or settings.external_agent:
            return other_changes
        workers_use_own_keys = settings.dask_scheduler and settings.worker_keys == "own"
        if brings_a_model(settings) or workers_use_own_keys:  # our keys do not decide the model
            return _differing(self.start.settings, now, _CHOOSE_MODELS) + other_changes
        return self._model_changes(settings, now, ask_local_server) + other_changes

    def notice(self, changes: list[Change]) -> str:
        """Return what to tell someone who is about to go on with the run in spite of the changes."""
        origin = ""
        if self.models:
            origin = f" came from {', '.join(self.models)}, and"
        listed = "; ".join(change.in_words() for change in changes)
        return f"{NOTICE_START}{origin} are kept. New ones will be made another way: {listed}."

    def refusal(self, problem: str, needed: list[str], advice: str) -> UserError:
        """Return the error that stops a run, with a line for each thing that it needs in order to go on."""
        lines = [problem]
        lines += [f"  {line}" for line in needed]
        lines.append(advice)
        if not run_info.is_own(self.start):
            lines.append(TRUST_WARNING)
        return UserError("\n".join(lines))

    def _other_changes(self, now: dict[str, Any], most_steps: int) -> list[Change]:
        """Return the changes to settings that do not choose the model."""
        before = self.start.settings
        if self.start.most_steps:  # it also tells a limit of 12 that was set from the default one
            before = before | {"step_ceiling": self.start.most_steps}
            now = now | {"step_ceiling": most_steps}
        names = [name for name in now if _shapes_answers(name)]
        if self.source == "practice":  # it has a search service of its own
            names.remove("search_backends")
        changes = _differing(before, now, names)
        if any(change.name in ("agent_max_steps", "pipeline_depth") for change in changes):
            return [change for change in changes if change.name != "step_ceiling"]  # it follows from those
        return changes

    def _model_changes(self, settings: Settings, now: dict[str, Any], ask_local_server: bool) -> list[Change]:
        """Return the changes to the providers, their models and their addresses."""
        before = self.start.settings
        providers_before = self.providers()
        if not providers_before:
            return []
        providers_now = _provider_ids(now)
        if not providers_now:
            providers_now = [settings.llm_provider or catalogue.chosen_providers(settings)[0].id]
        first = providers_now[0]
        if first != providers_before[0]:
            return [Change("llm_provider", providers_before[0], first)]

        changes = self._first_model_changes(settings, now, first, ask_local_server)
        if not set(providers_now) <= set(providers_before):
            order_before = _as_typed(providers_before)
            changes.append(Change("provider_fallback_order", order_before, _as_typed(providers_now)))
        for provider in providers_now:
            if provider not in providers_before:
                continue
            names = list(_OF_A_PROVIDER)
            if provider == first:
                names.remove("model")  # it was compared above
            if "action_format" not in before:  # the two settings came together, after this run began
                names.remove("protocol")
            for change in _differing(_of_provider(before, provider), _of_provider(now, provider), names):
                changes.append(Change(f"{provider}_{change.name}", change.before, change.now))
        return changes

    def _first_model_changes(
        self, settings: Settings, now: dict[str, Any], provider: str, ask_local_server: bool
    ) -> list[Change]:
        """Return the change to the first provider's model, or nothing if it is the same."""
        named_before = _named_model(self.start.settings, provider)
        named_now = _named_model(now, provider)
        prefix = f"{provider}/"
        used = [model.removeprefix(prefix) for model in self.models if model.startswith(prefix)]
        if used and not (named_before or named_now) and ask_local_server:
            served = _served_model(settings)
            if served and served not in used:
                return [Change("llm_model", used[0], served)]
        names_the_default = not named_before and used == [named_now]
        if named_before == named_now or names_the_default:
            return []
        return [Change("llm_model", named_before, named_now)]


def notice_of_changes(folder: RunFolder, settings: Settings) -> str:
    """Return what to say before a single run goes on with other settings, or "" if they are the same."""
    beginning = Beginning.of(folder)
    if not beginning:
        return ""
    changes = beginning.changes(settings)
    return beginning.notice(changes) if changes else ""


def check_repeats(folder: RunFolder, settings: Settings) -> None:
    """Raise UserError if a repeat would be made with other settings than those it is pooled with."""
    beginning = Beginning.of(folder)
    if not beginning:
        return
    changes = beginning.changes(settings)
    if changes:
        raise beginning.refusal(
            "Nothing was run, since every repeat must use the settings that the run began with. Give:",
            [change.as_flag() for change in changes],
            f"Use another --out, or {START_OVER}, to keep your new settings.",
        )


def check_answerer(folder: RunFolder, settings: Settings) -> None:
    """Raise UserError if a run would be resumed by another agent, which would mix up their scores."""
    if not folder.exists():
        return
    rows = [row for row in folder.rows().values() if row.prediction]
    if not rows:
        return
    before = _answerer(starts_of(folder)[-1].settings)
    now = _answerer(settings.public())
    if before and before != now:
        raise UserError(f"This run was answered by {before}, not {now}. Use another --out, or {START_OVER}.")
    if settings.solver != "agent" or settings.dask_scheduler or brings_a_model(settings):
        return

    used = {_provider_of(model) for model in _models_of(rows)}
    chosen = [provider.id for provider in catalogue.chosen_providers(settings)]
    if "embedded" in used and "embedded" not in chosen:
        raise UserError(f"This run's answers are the embedded model's. To use your key, {START_OVER}.")
    if used - {"embedded"} and chosen == ["embedded"]:
        raise UserError(
            f"This run was begun with a key, and none is set now. Give it again, or {START_OVER}."
        )


def _answerer(stored: dict[str, Any]) -> str | None:
    """Return the name of whoever answers with the stored settings: an agent's file, or a solver."""
    if stored.get("external_agent"):
        return stored.get("external_agent")
    if stored.get("solver") == "agent" and stored.get("my_agent"):
        return stored.get("my_agent")
    return stored.get("solver")


def _models_of(rows: list[Row]) -> tuple[str, ...]:
    """Return the models that the rows used, each once, in the order of their first use."""
    models: list[str] = []
    for row in rows:
        models += row.models
    return tuple(dict.fromkeys(models))


def _provider_of(model: str) -> str:
    """Return `groq` for `groq/llama`."""
    return model.split("/")[0]


def _shapes_answers(name: str) -> bool:
    if name in _CHOOSE_MODELS or name == "providers":  # these are compared by the models that they lead to
        return False
    return not (name in _FREE_TO_CHANGE or name.startswith(_FREE_PREFIXES) or name.endswith("_api_key"))


def _differing(before: dict[str, Any], now: dict[str, Any], names: Iterable[str]) -> list[Change]:
    """Compare the named values. A setting that did not exist when the run began is taken to be the same."""
    changes = []
    for name in names:
        if name not in before:
            continue
        change = Change(name, _as_typed(before[name]), _as_typed(now.get(name)))
        if change.before != change.now:
            changes.append(change)
    return changes


def _provider_ids(stored: dict[str, Any]) -> list[ProviderId]:
    """Return the providers that stored settings set up, in the order of use. No address of theirs is used."""
    try:
        settings = Settings(detect_local_servers=False).but(
            providers={provider: _with_placeholders(stored, provider) for provider in stored["providers"]},
            llm_provider=stored["llm_provider"],
            provider_fallback_order=stored["provider_fallback_order"],
            provider_fallback_enabled=stored["provider_fallback_enabled"],
        )
        if not (catalogue.any_set_up(settings) or settings.llm_provider or settings.provider_fallback_order):
            return []
        return [provider.id for provider in catalogue.chosen_providers(settings)]
    except (UserError, KeyError, TypeError):
        return []


def _with_placeholders(stored: dict[str, Any], provider: str) -> dict[str, Any]:
    """Return a provider's stored model, with placeholders that only say whether it had a key and address."""
    fields = _of_provider(stored, provider)
    placeholders = {"model": fields["model"]}
    if fields.get("api_key"):
        placeholders["api_key"] = "set"
    if fields["base_url"]:
        placeholders["base_url"] = "http://set.invalid"
    return placeholders


def _of_provider(stored: dict[str, Any], provider: str) -> dict[str, Any]:
    """Return one provider's part of stored settings. A field that it lacks is unset."""
    return dict.fromkeys(_OF_A_PROVIDER, ()) | _stored_fields(stored, provider)


def _stored_fields(stored: dict[str, Any], provider: str) -> dict[str, Any]:
    providers = stored.get("providers")
    if isinstance(providers, dict) and isinstance(providers.get(provider), dict):
        return dict(providers[provider])
    return {}


def _named_model(stored: dict[str, Any], provider: str) -> str:
    return _as_typed(stored.get("llm_model") or _of_provider(stored, provider)["model"])


def _served_model(settings: Settings) -> str:
    """Return the model that the first provider offers, if that is a local server and it is running."""
    provider = catalogue.chosen_providers(settings)[0]
    if not provider.local or provider.id == "embedded":
        return ""
    route = catalogue.routes(settings)[0]
    return route.model if route.usable else ""


def _as_typed(value: object) -> str:
    """Return a stored value as the user would type it."""
    if value is None:
        return ""
    if isinstance(value, list | tuple):
        return ",".join(_as_typed(item) for item in value)
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return str(value)
