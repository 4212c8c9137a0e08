"""Decides which settings and keys a run sends to its workers, and which a worker keeps of its own."""

from pathlib import Path
from typing import Any

from pydantic import SecretStr

from agent.models import catalogue
from settings import ProviderId, ProviderSettings, Settings, UserError

_WORKERS_OWN_UNLESS_SET = ("llm_provider", "searxng_url", "tavily_url", "browser_enabled")
_ADDRESS_OF_KEY = {"hf_token": "hf_endpoint", "tavily_api_key": "tavily_url"}


# On the machine that has the run


def values_to_send(settings: Settings, workers: int) -> dict[str, Any]:
    """Return the run's settings without its folders, and without its keys unless they are shared."""
    values = {name: value for name, value in settings if not isinstance(value, Path | SecretStr)}
    values["dask_scheduler"] = ""
    values["mcp_config"] = settings.mcp_config
    values["step_ceiling"] = settings.most_steps

    providers: dict[ProviderId, object] = {}
    if settings.worker_keys == "shared":
        values |= {name: value for name, value in settings if isinstance(value, SecretStr)}
        for name, provider in settings.providers.items():
            interval = provider.request_interval * workers  # together they keep to the key's pace
            providers[name] = provider.model_copy(update={"request_interval": interval})
    else:
        values["llm_provider"] = settings.llm_provider or _provider_of_model(settings)
        for name, provider in settings.providers.items():
            providers[name] = _without_key(provider)
    values["providers"] = providers
    return values


def _without_key(provider: ProviderSettings) -> dict[str, Any]:
    """Return what the run sets for a provider, except what belongs to its key, such as a login in its URL."""
    private = {"api_key", "free_key"}
    if provider.base_url and "@" in provider.base_url:
        private.add("base_url")
    return provider.model_dump(exclude_unset=True, exclude=private)


def _provider_of_model(settings: Settings) -> ProviderId | None:
    """Return the provider that the run would try first, if the run names its model."""
    for name in settings.provider_fallback_order or catalogue.providers():
        provider = settings.provider(name)
        if provider.model:
            return name
        has_key_for_models = provider.api_key and name != "hf"  # HF_TOKEN may be there only for the dataset
        if provider.base_url or has_key_for_models:
            return name if settings.llm_model else None
    return None


# On a worker


def settings_on_worker(sent: dict[str, Any]) -> Settings:
    """Return the run's settings, with this worker's keys, addresses and folders where the run sent none."""
    own = Settings.load()
    values = dict(sent)
    for name, own_value in own:
        belongs_to_machine = name in _WORKERS_OWN_UNLESS_SET or isinstance(own_value, Path | SecretStr)
        if belongs_to_machine and sent.get(name) is None:
            values.pop(name, None)

    if sent["worker_keys"] == "own":
        values["providers"] = _merge_providers(own, sent["providers"])
        for key, address in _ADDRESS_OF_KEY.items():
            if getattr(own, key):
                values[address] = getattr(own, address)
    return own.but(**values)


def _merge_providers(own: Settings, sent: dict[ProviderId, dict[str, Any]]) -> dict[ProviderId, Any]:
    """Return the worker's providers, with the run's models, prices and other choices on top."""
    providers = {name: provider.model_dump(exclude_unset=True) for name, provider in own.providers.items()}
    for name, runs_fields in sent.items():
        address = _address(name, own.provider(name), runs_fields.get("base_url"))
        providers[name] = providers.get(name, {}) | runs_fields | {"base_url": address}
    return providers


def _address(name: ProviderId, own: ProviderSettings, runs_address: str | None) -> str | None:
    """Return a provider's address on this worker, whose key goes to no address that only the run names."""
    if own.base_url:
        return own.base_url
    if own.api_key and runs_address not in (None, catalogue.providers()[name].base_url):
        raise UserError(
            f"It has a key for {name}, but only the run names the address {runs_address}. "
            f"On the worker, set {name.upper()}_BASE_URL to where its key may go, or remove the key."
        )
    return runs_address
