"""Asks one provider which models it has, and makes a route for each that we may use."""

import math
import re
from typing import Any

from agent.models import client
from agent.models.daily import DailyCount
from agent.models.faults import Fault
from agent.models.format_memory import FormatMemory, memory_path
from agent.models.gate import shared_gate
from agent.models.messages import Json
from agent.models.model_facts import model_facts
from agent.models.pacer import shared_pacer
from agent.models.route import Provider, Route, key_text
from settings import ProtocolId, ProviderSettings, Settings

_NOT_CHAT_MODELS = re.compile(
    r"embed|whisper|tts|transcri|guard|moderation|rerank|image|audio|realtime|live|dall-e|orpheus|veo|sora|"
    r"davinci|babbage|compound"
)
_CHEAP_MODELS = re.compile(r"mini\b|luna|flash|oss")
_MOST_STAND_INS = 3


class RouteMaker:
    """Makes the routes of one provider. Each of them sends `extra_body` with its requests."""

    def __init__(
        self, provider: Provider, provider_settings: ProviderSettings, settings: Settings, extra_body: Json
    ) -> None:
        self._provider = provider
        self._provider_settings = provider_settings
        self._settings = settings
        self._extra_body = extra_body
        self._url = provider.url(provider_settings)
        self._listing: dict[str, Json] = {}
        """The provider's own list of models, by id. It stays empty if the provider gives none."""

    def routes(self) -> list[Route]:
        """Return the chosen models, then those in reserve, then those that transcribe."""
        problem = "it lists no chat model"
        if self._url:
            try:
                self._listing = client.list_models(self._provider, self._provider_settings)
            except Fault as fault:  # the first real request will say more, and is retried
                problem = fault.message

        preferred = self._preferred_models()
        stand_ins = self._stand_ins(preferred)
        chosen = self._chosen_models(preferred, stand_ins)
        if not chosen:
            name = self._provider.id.upper()
            fix = f"Check {name}_BASE_URL and that the server is running, or set {name}_MODEL"
            return [self.unusable_route(f"{problem}. {fix}")]

        is_named = bool(self._provider_settings.model)
        routes = [self._route(model, named=is_named) for model in chosen]
        for model in preferred + stand_ins:
            if model in self._listing and model not in chosen:
                is_vetted = model in preferred or self._provider.unasked
                routes.append(self._route(model, reserve="spare" if is_vetted else "unknown"))
        for model in self._speech_models():
            routes.append(self._route(model, transcribes=True))
        return routes

    def unusable_route(self, because: str) -> Route:
        """Return a route that is never sent anything, and only tells the user why."""
        return self._route("no model", out_until=math.inf, out_because=because)

    def _preferred_models(self) -> list[str]:
        """Return the models in providers.yaml that the provider lists, or all of them if it has no list."""
        if not self._listing:
            return list(self._provider.models)
        return [model for model in self._provider.models if model in self._listing]

    def _stand_ins(self, preferred: list[str]) -> list[str]:
        """Return a few other listed chat models that may be used unasked."""
        models = []
        for model in self._listing:
            is_chat_model = not _NOT_CHAT_MODELS.search(model.lower())
            if is_chat_model and model not in preferred and re.search(self._provider.unasked, model):
                models.append(model)
        # A key that was added to be used should not start on a model of unknown, perhaps high, price.
        models.sort(key=lambda model: not _CHEAP_MODELS.search(model))
        return models[:_MOST_STAND_INS]

    def _chosen_models(self, preferred: list[str], stand_ins: list[str]) -> list[str]:
        if self._provider_settings.model:
            return list(self._provider_settings.model)
        if preferred:
            return preferred
        if self._provider.local:
            return stand_ins[:1]
        return stand_ins

    def _speech_models(self) -> list[str]:
        """Return the models that transcribe. Only the provider's usual address is trusted to have them."""
        if not self._listing and not self._provider_settings.base_url:
            return list(self._provider.speech)
        return [model for model in self._provider.speech if model in self._listing]

    def _route(self, model: str, **fields: Any) -> Route:
        """Return a route to one model. `fields` are more of Route's fields."""
        provider = self._provider
        context_tokens = self._settings.context_tokens
        listed = self._listing.get(model, {})
        facts = model_facts(provider, self._provider_settings, model, listed, context_tokens)

        key = key_text(self._provider_settings)
        quota_name = "" if provider.shared_quota else model
        today = None
        free_refusals = None
        if facts.free_requests:
            today = DailyCount(self._settings.runs_dir, provider.day_ends_in, self._url, key, model)
            free_refusals = DailyCount(self._settings.runs_dir, provider.day_ends_in, self._url, key)
        return Route(
            provider=provider,
            settings=self._provider_settings,
            model=model,
            facts=facts,
            pacer=shared_pacer(self._url, key, quota_name),
            context_tokens=context_tokens,
            gate=shared_gate(self._url, key, model),
            first_protocol=self._protocol(),
            formats=self._formats(model),
            extra_body=self._extra_body,
            today=today,
            free_refusals=free_refusals,
            **fields,
        )

    def _protocol(self) -> ProtocolId:
        """Return the provider's own protocol where that is known to be spoken, and otherwise `chat`."""
        provider = self._provider
        if self._provider_settings.protocol:
            return self._provider_settings.protocol
        is_usual_address = self._url.rstrip("/") == provider.base_url
        if provider.protocol == "messages":
            # Anthropic's own API lists models with a `type`. A gateway in OpenAI's form does not.
            is_native = is_usual_address or any("type" in row for row in self._listing.values())
            return "messages" if is_native else "chat"
        if is_usual_address and not self._extra_body:  # the fields of LLM_EXTRA_BODY are those of `chat`
            return provider.protocol
        return "chat"

    def _formats(self, model: str) -> FormatMemory:
        if self._settings.action_format != "auto" and self._provider.id != "embedded":
            return FormatMemory([self._settings.action_format])
        path = memory_path(self._settings.runs_dir, self._url, model)
        return FormatMemory(self._provider.action_formats, path)
