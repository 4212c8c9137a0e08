"""Finds how the user's settings differ from those that a run's answers began with.

Repeats are pooled and a sweep's runs are compared, so for them a difference is a reason to stop. The stored
values are only compared and shown, never used, because a run may have come from anyone.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

from agent.models import catalogue
from agent.runtime.my_agent import brings_a_model
from harness.experiment import SETTING_OPTIONS
from harness.provenance import Start, starts_of
from harness.sources import gaia
from harness.store.run_folder import RunFolder
from settings import Settings, UserError

NOTICE_START = "The answers so far"
TRUST_WARNING = (
    "If someone sent you this, use no program, path, address or limit in it that you do not trust."
)

# A setting that is not named here counts, so a new one does too.
_FREE_TO_CHANGE = (
    *("concurrency", "run_token_budget", "run_cost_budget", "model_timeout_seconds", "keep_files_mb"),
    *("searxng_url", "tavily_url", "allowed_private_hosts", "youtube_proxy", "web_contact", "browser_path"),
    *("dask_scheduler", "worker_keys", "scoring_api_url", "space_id", "allowed_users", "self_evolve"),
    *("detect_local_servers", "dataset_columns"),
)
_FREE_PREFIXES = ("gaia_", "otel_", "a2a_", "hf_", "runs_")
_CHOOSE_MODELS = ("llm_provider", "llm_model", "provider_fallback_order")
_OF_A_PROVIDER = ("base_url", "model", "context_length", "vision")
_OPTIONS = {setting: option for option, setting in SETTING_OPTIONS.items()}
_OPTIONS |= {"solver": "solver", "my_agent": "my_agent"}


@dataclass(frozen=True)
class Change:
    """A setting whose value is not what it was. An empty value means that it is unset."""

    name: str
    before: str
    now: str

    def in_words(self) -> str:
        """Return the change for a reader who knows no flags, as in `model was a and is now b`."""
        name = _OPTIONS.get(self.name, self.name).removeprefix("llm_").replace("_", " ")
        return f"{name} was {self.before or 'the default'} and is now {self.now or 'the default'}"

    def as_flag(self) -> str:
        """Return the flag or variable that undoes the change."""
        if self.name in _OPTIONS:
            return self._undone(f"--{_OPTIONS[self.name].replace('_', '-')}", " ")
        return self._undone(self.name.upper(), "=")

    def as_yaml(self) -> str:
        """Return the line of a sweep's file that undoes the change."""
        return self._undone(_OPTIONS.get(self.name, self.name), ": ")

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
        for repeat in filter(RunFolder.exists, folder.repeats()):
            answered = [row for row in repeat.rows().values() if row.answered]
            if answered:
                starts = starts_of(repeat)
                before_any_answer = [start for start in starts if not start.had_answers] or starts
                models = dict.fromkeys(model for row in answered for model in row.models)
                return cls(repeat.info()["source"], before_any_answer[-1], tuple(models))
        return None

    def changes(self, settings: Settings, ask_local_server: bool = True) -> list[Change]:
        """Return how the settings differ in what shapes an answer. Keys and the pace do not count.

        A local server is asked which model it would give, since no setting need name it.
        """
        if self.source == "gaia":
            settings = gaia.with_step_limit(settings)
        now = settings.public()
        found = self._other_changes(now, settings.most_steps)
        if settings.solver == "arithmetic" or settings.external_agent:
            return found
        if brings_a_model(settings) or (settings.dask_scheduler and settings.worker_keys == "own"):
            return _differing(self.start.settings, now, _CHOOSE_MODELS) + found  # our keys do not decide
        return self._model_changes(settings, now, ask_local_server) + found

    def notice(self, changes: list[Change]) -> str:
        """Return what to tell someone who is about to go on with the run in spite of the changes."""
        origin = f" came from {', '.join(self.models)}, and" if self.models else ""
        listed = "; ".join(change.in_words() for change in changes)
        return f"{NOTICE_START}{origin} are kept. New ones will be made another way: {listed}."

    def _other_changes(self, now: dict[str, Any], most_steps: int) -> list[Change]:
        before = self.start.settings
        if self.start.most_steps:  # it also tells a limit of 12 that was set from the default one
            before = before | {"step_ceiling": self.start.most_steps}
            now = now | {"step_ceiling": most_steps}
        names = [name for name in now if _shapes_answers(name)]
        if self.source == "practice":  # it has a search service of its own
            names.remove("search_backends")
        found = _differing(before, now, names)
        if any(change.name in ("agent_max_steps", "pipeline_depth") for change in found):
            return [change for change in found if change.name != "step_ceiling"]  # it follows from those
        return found

    def _model_changes(self, settings: Settings, now: dict[str, Any], ask_local_server: bool) -> list[Change]:
        before = self.start.settings
        # With no provider set up, whichever local server is running answers.
        earlier = _provider_ids(before) or [model.partition("/")[0] for model in self.models[:1]]
        if not earlier:
            return []
        current = _provider_ids(now) or [settings.llm_provider or catalogue.chosen_providers(settings)[0].id]
        first = current[0]
        if first != earlier[0]:
            return [Change("llm_provider", earlier[0], first)]
        found = self._first_models_change(settings, now, first, ask_local_server)
        if not set(current) <= set(earlier):
            found.append(Change("provider_fallback_order", _text(earlier), _text(current)))
        for provider in filter(earlier.__contains__, current):
            names = [name for name in _OF_A_PROVIDER if (provider, name) != (first, "model")]
            for change in _differing(_own(before, provider), _own(now, provider), names):
                found.append(Change(f"{provider}_{change.name}", change.before, change.now))
        return found

    def _first_models_change(
        self, settings: Settings, now: dict[str, Any], provider: str, ask_local_server: bool
    ) -> list[Change]:
        earlier = _named_model(self.start.settings, provider)
        current = _named_model(now, provider)
        prefix = f"{provider}/"
        used = [model.removeprefix(prefix) for model in self.models if model.startswith(prefix)]
        if used and not (earlier or current) and ask_local_server:
            served = _served_model(settings)
            if served and served not in used:
                return [Change("llm_model", used[0], served)]
        names_the_default = not earlier and used == [current]
        if earlier == current or names_the_default:
            return []
        return [Change("llm_model", earlier, current)]


def _shapes_answers(name: str) -> bool:
    if name in _FREE_TO_CHANGE or name in _CHOOSE_MODELS or name == "providers":
        return False
    return not (name.startswith(_FREE_PREFIXES) or name.endswith("_api_key"))


def _differing(before: dict[str, Any], now: dict[str, Any], names: Iterable[str]) -> list[Change]:
    """Compare the named values. One that an older run did not record is taken to be the same."""
    changes = (Change(name, _text(before[name]), _text(now.get(name))) for name in names if name in before)
    return [change for change in changes if change.before != change.now]


def _provider_ids(stored: dict[str, Any]) -> list[str]:
    """Return the providers that stored settings set up, in the order of use. No address of theirs is used."""
    try:
        providers = {}
        for provider in stored["providers"]:
            own = _own(stored, provider)
            providers[provider] = {
                "api_key": "set" if own.get("api_key") else None,
                "base_url": "http://set.invalid" if own.get("base_url") else None,
                "model": own.get("model", ()),
            }
        names = ("llm_provider", "provider_fallback_order", "provider_fallback_enabled")
        order = {name: stored[name] for name in names}
        settings = Settings(detect_local_servers=False).but(providers=providers, **order)
        if not (catalogue.any_set_up(settings) or settings.llm_provider or settings.provider_fallback_order):
            return []
        return [provider.id for provider in catalogue.chosen_providers(settings)]
    except (UserError, KeyError, TypeError):
        return []


def _own(stored: dict[str, Any], provider: str) -> dict[str, Any]:
    """Return one provider's part of stored settings. A field that it lacks is unset."""
    providers = stored.get("providers")
    own = providers.get(provider) if isinstance(providers, dict) else None
    return dict.fromkeys(_OF_A_PROVIDER, ()) | (own if isinstance(own, dict) else {})


def _named_model(stored: dict[str, Any], provider: str) -> str:
    return _text(stored.get("llm_model") or _own(stored, provider)["model"])


def _served_model(settings: Settings) -> str:
    """Return the model that the first provider offers, if that is a local server and it is running."""
    provider = catalogue.chosen_providers(settings)[0]
    if not provider.local or provider.id == "embedded":
        return ""
    route = catalogue.routes(settings)[0]
    return route.model if route.usable else ""


def _text(value: object) -> str:
    """Return a stored value as the user would type it."""
    if isinstance(value, list | tuple):
        return ",".join(map(_text, value))
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return "" if value is None else str(value)
