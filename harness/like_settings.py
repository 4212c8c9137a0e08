"""Works out the settings for `run --like`: those that a run recorded, as far as they are safe to take.

The run may have come from anyone, so each setting that is taken is listed here. None is a program, a path or
an address, and none gives the code more than the user's own settings do. For all the rest the user's values
stand, and same_settings.py says where those differ.
"""

import re
from collections.abc import Collection
from typing import Any

from agent.models import catalogue
from harness.same_settings import Beginning
from harness.store import run_info
from settings import ProviderId, ProviderSettings, Settings

_TAKEN = (
    "action_format",
    "agent_max_steps",
    "context_tokens",
    "pipeline_depth",
    "provider_fallback_enabled",
    "question_timeout_seconds",
    "reasoning_effort",
    "retriever_enabled",
    "second_try",
    "solver",
    "stages_off",
    "stages_on",
    "step_ceiling",
    "temperature",
    "think_mode",
    "vote_runs",
    "whole_outputs",
)
_ONLY_LOWERED = (
    "question_cost_budget",
    "question_token_budget",
    "sandbox_disk_mb",
    "sandbox_memory_mb",
    "step_timeout_seconds",
    "tool_timeout_seconds",
)
_STRICTEST_FIRST: dict[str, tuple[object, ...]] = {
    "browser_enabled": (False, None, True),
    "sandbox_packages": ("none", "listed", "any"),
    "sandbox_trusted": (False, True),
    "sandbox_web": (False, True),
}
_ONLY_UNSET = ("external_agent", "external_python", "llm_extra_body", "mcp_config", "my_agent", "skills_dir")
"""A run that had none of these is made again without the user's. Its own values are never taken."""
_MODEL_NAME = re.compile(r"\w[\w.:@-]*(/\w[\w.:@-]*)*")  # openai/gpt-oss-120b:free


def without_extras(own: Settings, recorded: dict[str, Any]) -> Settings:
    """Return the user's settings without an agent, skills or servers from .env, if the run had none."""
    absent = {name for name in _ONLY_UNSET if not recorded.get(name)}
    return own.without(absent - own.chosen().keys())


def with_recorded(
    own: Settings, beginning: Beginning, given: Collection[str], flags: Collection[str]
) -> Settings:
    """Return the user's settings with the run's on top. Raise UserError if one of the run's is not valid.

    Args:
        given: The settings that were set when the run began.
        flags: Those that the user has chosen now, which outrank the run's.
    """
    recorded = beginning.start.settings
    names = [*_TAKEN, *_ONLY_LOWERED, *_STRICTEST_FIRST, "search_backends"]
    then = Settings().but(**{name: recorded[name] for name in names if name in recorded})

    taken = [name for name in names if name not in flags and _may_take(name, then, own)]
    if beginning.source == "practice" and "search_backends" in taken:  # it has a search service of its own
        taken.remove("search_backends")
    defaults = Settings()
    values = {}
    for name in taken:
        if name in given or getattr(then, name) != getattr(defaults, name):
            values[name] = getattr(then, name)
    settings = own.without(taken).but(**values)

    # A run that does not say which settings were set may have had a hard limit that equals the default.
    most_steps = beginning.start.most_steps
    chose_steps = any(name in flags for name in ("agent_max_steps", "step_ceiling", "pipeline_depth"))
    if most_steps and most_steps != settings.most_steps and not chose_steps:
        settings = settings.but(step_ceiling=most_steps)
    return _with_recorded_models(settings, beginning, flags)


def _may_take(name: str, then: Settings, own: Settings) -> bool:
    value = getattr(then, name)
    own_value = getattr(own, name)
    if name in _ONLY_LOWERED:
        return own_value is None or (value is not None and value <= own_value)
    if name in _STRICTEST_FIRST:
        return _STRICTEST_FIRST[name].index(value) <= _STRICTEST_FIRST[name].index(own_value)
    if name == "search_backends":
        return set(value) <= set(own_value)
    return True


def _with_recorded_models(settings: Settings, beginning: Beginning, flags: Collection[str]) -> Settings:
    """Take the run's providers and models, if the user has the first of those providers."""
    is_own_run = run_info.is_own(beginning.start)
    recorded_ids = beginning.providers()
    usable = [name for name in recorded_ids if _has_provider(settings, name, is_own_run)]
    chose_provider = "llm_provider" in flags or "provider_fallback_order" in flags
    if chose_provider or not usable or usable[0] != recorded_ids[0]:
        return settings

    if [provider.id for provider in catalogue.chosen_providers(settings)] != usable:
        settings = settings.but(llm_provider=usable[0], provider_fallback_order=usable)
    for provider in usable:
        settings = _with_provider_as_recorded(settings, provider, beginning, is_own_run)

    first_model = beginning.start.settings.get("llm_model", ())
    if "llm_model" not in flags and _may_name(first_model, usable[0], is_own_run):
        settings = settings.but(llm_model=first_model)
    return settings


def _with_provider_as_recorded(
    settings: Settings, provider: ProviderId, beginning: Beginning, is_own_run: bool
) -> Settings:
    """Take a provider's model, and what the run was told of it. Its key and its address stay the user's."""
    recorded = beginning.of_provider(provider)
    names = ["context_length", "vision"]
    if _may_name(recorded.get("model"), provider, is_own_run):
        names.append("model")
    own = settings.provider(provider).model_dump(mode="json")
    changes = {}
    for name in names:
        value = recorded.get(name, ProviderSettings().model_dump(mode="json")[name])
        if value != own[name]:
            changes[f"{provider}_{name}"] = value
    return settings.but(**changes)


def _has_provider(settings: Settings, name: ProviderId, is_own_run: bool) -> bool:
    """Whether the user has set the provider up. The embedded model needs no setting up."""
    provider = catalogue.providers()[name]
    if name == "embedded" or catalogue.is_set_up(provider, settings):
        return True
    return provider.local and (is_own_run or settings.llm_provider == name)


def _may_name(models: object, provider: ProviderId, is_own_run: bool) -> bool:
    """Whether to take a run's list of models. A local model's name can be a folder or a download."""
    if is_own_run or not models:
        return True
    if catalogue.providers()[provider].local or not isinstance(models, list):
        return False
    return all(isinstance(model, str) and _MODEL_NAME.fullmatch(model) for model in models)
