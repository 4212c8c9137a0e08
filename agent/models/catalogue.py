"""Works out from the settings which providers are set up, and in which order to use them."""

import functools
import json
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import yaml

from agent.models import client
from agent.models.faults import Fault
from agent.models.provider_routes import RouteMaker
from agent.models.route import Provider, Route, key_text
from settings import ProviderId, ProviderSettings, Settings, UserError, clean_key

_LOCAL_SERVER_SECONDS = 1


@functools.cache
def providers() -> dict[ProviderId, Provider]:
    """Return the rows of providers.yaml by id, in the file's order."""
    file = Path(__file__).with_name("providers.yaml")
    try:
        rows = yaml.safe_load(file.read_bytes())
        return {name: Provider(id=name, **row) for name, row in rows.items()}
    except (yaml.YAMLError, ValueError, TypeError) as error:
        raise UserError(f"{file} has a fault. A new id also goes in settings.ProviderId.\n{error}") from None


def key_setting(provider: Provider) -> str:
    """Return the name of the variable that holds the provider's key."""
    return provider.key_setting or f"{provider.id.upper()}_API_KEY"


def owner_of(key: str) -> Provider | None:
    """Return the provider whose keys have this form, or None if the form does not tell."""
    key = clean_key(key)
    for provider in providers().values():
        if provider.key_forms and re.match(provider.key_forms, key):
            return provider
    return None


def provider_of(key: str, chosen: str = "") -> ProviderId:
    """Return the provider of a pasted key. Raise UserError if that is unclear, or was chosen wrongly."""
    owner = owner_of(key)
    if owner and chosen and owner.id != chosen:
        raise UserError(
            f"That looks like a key for {owner.id}, not for {chosen}. Choose {owner.id} as the provider."
        )
    if owner:
        return owner.id
    for provider_id in providers():
        if provider_id == chosen:
            return provider_id
    raise UserError("That key's form does not show whose it is. Choose its provider.")


def setup_problem(provider: Provider, provider_settings: ProviderSettings) -> str:
    """Return why nothing may be sent to this provider, or "" if its settings show no reason."""
    if provider.local:
        return ""
    is_gateway = bool(provider_settings.base_url)  # which takes any key
    if provider_settings.api_key and not is_gateway:
        owner = owner_of(key_text(provider_settings))
        if owner and owner is not provider:
            return f"{key_setting(provider)} holds a key for {owner.id}. Set {key_setting(owner)} instead"
    if not provider.url(provider_settings):
        return f"it has no address. Set {provider.id.upper()}_BASE_URL to your resource's endpoint"
    return ""


def any_set_up(settings: Settings) -> bool:
    """Whether the settings switch on any provider."""
    return any(is_set_up(provider, settings) for provider in providers().values())


def chosen_providers(settings: Settings) -> list[Provider]:
    """Return the providers in the order to try them. With none set up, that is the embedded model."""
    chosen = []
    if settings.llm_provider:
        first = providers()[settings.llm_provider]
        if not first.local and not is_set_up(first, settings):
            raise UserError(f"LLM_PROVIDER is {first.id}, but it has no key. Set {key_setting(first)}.")
        if first.id == "embedded" or not settings.provider_fallback_enabled:
            return [first]
        chosen.append(first)

    if settings.provider_fallback_order:
        fallbacks = _in_the_users_order(settings)
    else:
        fallbacks = _in_the_usual_order(settings)
    chosen += [provider for provider in fallbacks if provider.id != settings.llm_provider]

    if not chosen:
        return [providers()["embedded"]]
    if not settings.provider_fallback_enabled:
        return chosen[:1]
    return chosen


def routes(settings: Settings) -> list[Route]:
    """Return every model that may be used, best first. It asks each provider for its list."""
    futures = []
    with ThreadPoolExecutor() as pool:
        for index, provider in enumerate(chosen_providers(settings)):
            futures.append(pool.submit(_routes_of, provider, settings, is_first=index == 0))
    all_routes = []
    for future in futures:
        all_routes += future.result()
    return all_routes


def _routes_of(provider: Provider, settings: Settings, is_first: bool) -> list[Route]:
    """Return one provider's routes. LLM_MODEL and LLM_EXTRA_BODY are for the first: others would refuse."""
    provider_settings = settings.provider(provider.id)
    extra_body = {}
    if is_first and settings.llm_model:
        provider_settings = provider_settings.model_copy(update={"model": settings.llm_model})
    if is_first and settings.llm_extra_body:
        extra_body = json.loads(settings.llm_extra_body)

    maker = RouteMaker(provider, provider_settings, settings, extra_body)
    problem = setup_problem(provider, provider_settings)
    if problem:
        return [maker.unusable_route(problem)]
    return maker.routes()


def _in_the_users_order(settings: Settings) -> list[Provider]:
    """Return those providers of PROVIDER_FALLBACK_ORDER that have a key, or need none."""
    named = [providers()[name] for name in settings.provider_fallback_order]
    usable = [provider for provider in named if provider.local or is_set_up(provider, settings)]
    if not usable and not settings.llm_provider:
        keys = " or ".join(key_setting(provider) for provider in named)
        raise UserError(f"No provider in PROVIDER_FALLBACK_ORDER has a key. Set {keys}.")
    return usable


def _in_the_usual_order(settings: Settings) -> list[Provider]:
    """Return the providers that are set up and, if those are of little use, the local servers that run."""
    usable = []
    for provider in providers().values():
        if provider.id != "embedded" and is_set_up(provider, settings):
            usable.append(provider)

    # HF_TOKEN is often there only for the attachments, and a free account has little or no credit.
    has_a_model = settings.llm_provider or any(provider.id != "hf" for provider in usable)
    if settings.detect_local_servers and not has_a_model:
        for provider in providers().values():
            if provider.local and provider.base_url and _is_running(provider):
                usable.append(provider)
    return usable


def is_set_up(provider: Provider, settings: Settings) -> bool:
    provider_settings = settings.provider(provider.id)
    if provider_settings.api_key:
        return True
    if provider_settings.base_url and not provider.needs_key:
        return True
    return provider.local and bool(provider_settings.model)


def _is_running(provider: Provider) -> bool:
    """Whether a local server answers at its usual address, and has a model."""
    try:
        models = client.list_models(provider, ProviderSettings(), timeout=_LOCAL_SERVER_SECONDS)
    except Fault:
        return False
    return bool(models)
