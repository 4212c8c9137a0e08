"""Works out from the settings which providers are set up, and which of their models to use."""

import contextlib
import functools
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import yaml

from agent.models import client
from agent.models.faults import Fault
from agent.models.pacer import shared_pacer
from agent.models.route import ModelFacts, Provider, Route
from settings import ProviderId, ProviderSettings, Settings, UserError

_NOT_CHAT = re.compile(
    r"embed|whisper|tts|transcri|guard|moderation|rerank|image|audio|realtime|live|dall-e|orpheus|veo|sora|"
    r"davinci|babbage|compound"
)
_SEES = re.compile(r"gpt-4o|gpt-4\.1|gpt-[5-9]|gemini|claude|gemma-?[34]|vl\b|vision|llava|pixtral")
_REASONS = re.compile(r"gpt-[5-9]|gpt-oss|gemini|^o[34]\b")
_STAND_INS = 3


@functools.cache
def providers() -> dict[ProviderId, Provider]:
    file = Path(__file__).with_name("providers.yaml")
    try:
        return {name: Provider(id=name, **row) for name, row in yaml.safe_load(file.read_bytes()).items()}
    except (yaml.YAMLError, ValueError, TypeError) as error:
        raise UserError(f"{file} has a fault. A new id also goes in settings.ProviderId.\n{error}") from None


def key_setting(provider: Provider) -> str:
    return provider.key_setting or f"{provider.id.upper()}_API_KEY"


def chosen_providers(settings: Settings) -> list[Provider]:
    """Return the providers in the order to try them. With none set up, that is the embedded model."""
    rows = providers()
    first = [rows[settings.llm_provider]] if settings.llm_provider else []
    if first and not _is_set_up(first[0], settings) and not first[0].local:
        raise UserError(f"LLM_PROVIDER is {first[0].id}, but it has no key. Set {key_setting(first[0])}.")
    if first and (not settings.provider_fallback_enabled or first[0].id == "embedded"):
        return first
    if settings.provider_fallback_order:
        named = [rows[name] for name in settings.provider_fallback_order]
        rest = [row for row in named if row.local or _is_set_up(row, settings)]
        if not first and not rest:
            keys = " or ".join(map(key_setting, named))
            raise UserError(f"No provider in PROVIDER_FALLBACK_ORDER has a key. Set {keys}.")
    else:
        rest = [row for row in rows.values() if row.id != "embedded" and _is_set_up(row, settings)]
        # HF_TOKEN is often there only for the attachments, and its free credit is soon spent.
        if not first and all(row.id == "hf" for row in rest) and settings.detect_local_servers:
            rest += [row for row in rows.values() if row.local and row.base_url and _is_running(row)]
    found = first + [row for row in rest if row not in first] or [rows["embedded"]]
    return found if settings.provider_fallback_enabled else found[:1]


def routes(settings: Settings) -> list[Route]:
    """Return every model that may be used, best first. It asks each provider for its list."""
    chosen = chosen_providers(settings)
    own = [settings.provider(provider.id) for provider in chosen]
    if settings.llm_model:
        own[0] = own[0].model_copy(update={"model": settings.llm_model})
    with ThreadPoolExecutor() as pool:
        found = pool.map(functools.partial(_routes_of, cap=settings.context_tokens), chosen, own)
        return [route for group in found for route in group]


def any_set_up(settings: Settings) -> bool:
    return any(_is_set_up(provider, settings) for provider in providers().values())


def _is_set_up(provider: Provider, settings: Settings) -> bool:
    own = settings.provider(provider.id)
    return bool(own.api_key or own.base_url or (provider.local and own.model))


def _is_running(provider: Provider) -> bool:
    try:
        return bool(client.list_models(provider.base_url, None, timeout=1))
    except Fault:
        return False


def _routes_of(provider: Provider, own: ProviderSettings, cap: int | None) -> list[Route]:
    url, listing, problem = own.base_url or provider.base_url, {}, "it lists no chat model"
    if url:
        try:
            listing = client.list_models(url, own.api_key, timeout=10)
        except Fault as fault:  # the first real request will say more, and is retried
            problem = fault.message
    preferred = [model for model in provider.models if model in listing or not listing]
    others = [
        model
        for model in listing
        if model not in preferred
        and not _NOT_CHAT.search(model.lower())
        and re.search(provider.unasked, model)
    ]
    # A key that was added to be used should not start on a model of unknown, perhaps high, price.
    others.sort(key=lambda model: not re.search("mini\\b|luna|flash|oss", model))
    chain = list(own.model) or preferred or others[: 1 if provider.local else _STAND_INS]
    reserve = [model for model in preferred + others[:_STAND_INS] if model not in chain] if listing else []
    speech = [model for model in provider.speech if model in listing or not (listing or own.base_url)]
    key = own.api_key.get_secret_value() if own.api_key else ""

    def route(model: str, **role: Any) -> Route:
        facts = model_facts(provider, own, model, listing.get(model, {}), cap)
        pacer = shared_pacer(url, key, "" if provider.shared_quota else model)
        refuses = {*provider.refuses, *(("stop", "temperature") if _REASONS.search(model) else ())}
        return Route(provider, own, model, facts, pacer, cap, refuses=refuses, **role)

    if not chain:
        name = provider.id.upper()
        because = f"{problem}. Check {name}_BASE_URL and that the server is running, or set {name}_MODEL"
        return [route("no model", out_until=float("inf"), out_because=because)]
    return [
        *map(route, chain),
        *(route(model, reserve=True) for model in reserve),
        *(route(model, transcribes=True) for model in speech),
    ]


def model_facts(
    provider: Provider, own: ProviderSettings, model: str, listed: dict[str, Any], cap: int | None
) -> ModelFacts:
    """Return a model's facts: from the settings, else the provider's list, else our table, else its name."""
    known = provider.models | provider.other_models
    if not (facts := known.get(model) or known.get(model.rsplit(":", 1)[0])):
        guess: dict[str, Any] = {"vision": bool(_SEES.search(model.lower()))}
        guess |= {"least_effort": "low"} if _REASONS.search(model) else {}
        guess |= {"window": cap} if cap and not provider.local else {}
        facts = provider.unknown_model.model_copy(update=guess)
    found: dict[str, Any] = {"price": (0, 0)} if provider.local or model.endswith(":free") else {}
    with contextlib.suppress(KeyError, TypeError):
        found["vision"] = "image" in listed["architecture"]["input_modalities"]
    with contextlib.suppress(KeyError, TypeError, ValueError):
        found["price"] = tuple(float(listed["pricing"][part]) * 1e6 for part in ("prompt", "completion"))
    with contextlib.suppress(AttributeError, TypeError, ValueError):
        hosts = [listed, *listed.get("providers", ())]
        names = ("context_length", "context_window", "max_model_len")
        found["window"] = min(int(host[name]) for host in hosts for name in names if host.get(name))
    given = {"window": own.context_length, "vision": own.vision, "price": own.price}
    return facts.model_copy(
        update=found | {name: value for name, value in given.items() if value is not None}
    )
