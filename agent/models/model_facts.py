"""Works out what a model can do and what it costs."""

import contextlib
import re
from datetime import date

from agent.models.messages import Json
from agent.models.payload import REASONING_MODELS
from agent.models.route import ModelFacts, Provider
from settings import ProviderSettings

_VISION_MODELS = re.compile(r"gpt-4o|gpt-4\.1|gpt-[5-9]|gemini|claude|gemma-?[34]|vl\b|vision|llava|pixtral")
_WINDOW_FIELDS = (
    "context_length",
    "context_window",
    "max_model_len",
    "max_context_length",
    "max_input_tokens",
    "n_ctx",
)
"""What providers call a model's window in their lists."""
_EFFORTS = ("minimal", "low", "medium", "high", "xhigh", "max")
_TOKENS_PER_PRICE = 1e6


def model_facts(
    provider: Provider,
    provider_settings: ProviderSettings,
    model: str,
    listed: Json,
    context_tokens: int | None,
) -> ModelFacts:
    """Return a model's facts: from the settings, else the provider's list, else our table, else its name.

    `listed` is the model's row in the provider's list, and is empty if it has none.
    """
    facts = _from_our_table(provider, model) or _guess(provider, model, context_tokens)
    corrections = _todays_price(provider, model, facts)
    corrections |= _from_listing(listed)
    corrections |= _from_settings(provider_settings)
    return facts.model_copy(update=corrections)


def _from_our_table(provider: Provider, model: str) -> ModelFacts | None:
    table = provider.models | provider.other_models
    without_tag = model.rsplit(":", 1)[0]  # as in openai/gpt-oss-120b:cerebras
    return table.get(model) or table.get(without_tag)


def _guess(provider: Provider, model: str, context_tokens: int | None) -> ModelFacts:
    """Return the facts that an unknown model's name suggests."""
    guess: Json = {"vision": bool(_VISION_MODELS.search(model.lower()))}
    if REASONING_MODELS.search(model):
        guess["least_effort"] = "low"
    if context_tokens and not provider.local:
        guess["window"] = context_tokens
    return provider.unknown_model.model_copy(update=guess)


def _todays_price(provider: Provider, model: str, facts: ModelFacts) -> Json:
    """Return the field `price`, if an announced price has begun or the model is free."""
    begun = [day for day in facts.price_from if day <= date.today()]
    if begun:
        return {"price": facts.price_from[max(begun)]}
    if provider.local or model.endswith(":free"):
        return {"price": (0, 0)}
    return {}


def _from_listing(listed: Json) -> Json:
    """Return the facts in a row of a provider's list. Any part of it can be missing, or of another shape."""
    facts: Json = {}
    with contextlib.suppress(KeyError, TypeError):
        facts["vision"] = "image" in listed["architecture"]["input_modalities"]
    with contextlib.suppress(KeyError, TypeError, ValueError):
        facts["price"] = _listed_price(listed["pricing"])
    with contextlib.suppress(AttributeError, KeyError, TypeError, ValueError, ZeroDivisionError):
        facts["cache_price"] = _listed_cache_price(listed["pricing"])
    with contextlib.suppress(AttributeError, TypeError, ValueError):
        facts["window"] = min(_listed_windows(listed))
    with contextlib.suppress(AttributeError, KeyError, TypeError):
        facts["least_effort"] = _listed_least_effort(listed["reasoning"])
    return facts


def _listed_least_effort(reasoning: Json) -> str:
    """Return the lowest effort that a row of OpenRouter's allows. Some models must reason."""
    if not reasoning.get("mandatory"):
        return "none"
    supported = reasoning.get("supported_efforts") or ()
    return next((effort for effort in _EFFORTS if effort in supported), "low")


def _listed_price(per_token: Json) -> tuple[float, float]:
    input_price = float(per_token["prompt"]) * _TOKENS_PER_PRICE
    output_price = float(per_token["completion"]) * _TOKENS_PER_PRICE
    return input_price, output_price


def _listed_cache_price(per_token: Json) -> tuple[float, float]:
    usual_price = float(per_token["prompt"])
    read_price = float(per_token.get("input_cache_read", usual_price))
    write_price = float(per_token.get("input_cache_write", usual_price))
    return read_price / usual_price, write_price / usual_price


def _listed_windows(listed: Json) -> list[int]:
    """Return every window that a row states.

    Hugging Face has one for each host that may serve the model, and llama.cpp has its own under `meta`.
    """
    windows = []
    for part in [listed, listed.get("meta") or {}, *listed.get("providers", ())]:
        for name in _WINDOW_FIELDS:
            if part.get(name):
                windows.append(int(part[name]))
    return windows


def _from_settings(provider_settings: ProviderSettings) -> Json:
    stated = {
        "window": provider_settings.context_length,
        "vision": provider_settings.vision,
        "price": provider_settings.price,
    }
    return {name: value for name, value in stated.items() if value is not None}
