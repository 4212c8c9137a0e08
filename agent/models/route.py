"""A provider's row, and a route: one model behind one key, with what has been learned about it."""

import re
import time
from dataclasses import dataclass, field
from datetime import date
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from agent.models.account import Refusals
from agent.models.daily import DailyCount
from agent.models.format_memory import FormatMemory
from agent.models.gate import Gate
from agent.models.pacer import Pacer
from agent.task import ActionFormat
from settings import ProtocolId, ProviderId, ProviderSettings

_USUAL_REPLY_TOKENS = 16_000
_TIGHT_TOKEN_BUDGET = 16_000
_ESTIMATE_MARGIN = 0.95
_TOKEN_SCALE_DECAY = 0.98
_MOST_TOKEN_SCALE = 3.0  # or one request that is always refused would leave no budget for any other
_PAID_KEY_FACTOR = 1.5  # a key that is served this many times the free number of requests is paid for
_FEW_REQUESTS = 100  # a day; the course takes more than this
_SHORTEST_OUT_SECONDS = 60
_UNKNOWN_OUT_SECONDS = 3600.0


class ModelFacts(BaseModel):
    """What a model can do and what it costs, as in a row under `models` in providers.yaml."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    window: int = 128_000
    """The most tokens in a prompt and its reply together."""
    longest_reply: int = 64_000
    """In tokens."""
    vision: bool = False
    most_images: int = 10
    """In one request."""
    least_effort: str | None = None
    """The lowest `reasoning_effort` that it takes. None: it has no such switch."""
    only_effort: str | None = None
    """The effort to think with, for a model that takes no other."""
    price: tuple[float, float] | None = None
    """Dollars per million tokens, in and out."""
    price_from: dict[date, tuple[float, float]] = {}
    """Prices that have been announced for later days."""
    cache_price: tuple[float, float] = (1, 1)
    """The price of an input token that is read from the cache, and written to it, as a share of the usual."""
    free_requests: int | None = None
    """A free key's requests a day, if that is known. Too few for every step are shared out (ration.py)."""


class Provider(BaseModel):
    """A row of providers.yaml."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    id: ProviderId
    base_url: str = ""
    protocol: ProtocolId = "chat"
    """What is spoken at its usual address. Any other address is taken to speak `chat`."""
    action_formats: tuple[ActionFormat, ...] = ("tool", "json", "text")
    """The formats in which its models are asked for code, in the order to try them."""
    url_suffix: str = ""
    """What its own SDK adds to the address that users give, such as /v1."""
    headers: dict[str, str] = {}
    """Sent with every request, besides the bearer token. `{key}` stands for the key."""
    workspace_header: str = ""
    """The header that takes <ID>_WORKSPACE_ID."""
    key_setting: str = ""
    """The key's variable, if it is not <ID>_API_KEY."""
    key_forms: str = ""
    """A pattern for the keys that can only be this provider's."""
    key_check: str = ""
    """An address that refuses a bad key, for a provider whose /models is open to all."""
    needs_key: bool = False
    """Its address alone does not switch it on, because other programs set that variable too."""
    local: bool = False
    """It needs no key, costs nothing and answers one request at a time."""
    models: dict[str, ModelFacts] = {}
    """The models to use, best first."""
    other_models: dict[str, ModelFacts] = {}
    """Known, but too dear to be used unasked."""
    unknown_model: ModelFacts = ModelFacts()
    """What to assume of a model that is in neither table."""
    unasked: str = ""
    """A pattern for the listed models that may stand in for the preferred ones."""
    speech: tuple[str, ...] = ()
    """Models for /audio/transcriptions."""
    hears_in_chat: bool = False
    """Its chat models take sound."""
    services: dict[str, str] = {}
    """What it does besides chat (a Service's name), each with a pattern for the models that do it."""
    thinking: Literal["reasoning_effort", "reasoning", "chat_template", "thinking"] = "reasoning_effort"
    """The field of a request that turns thinking on and off."""
    takes_temperature: bool = True
    cache_marks: str = ""
    """A pattern for the models that cache only what is marked with `cache_control`."""
    cache_key: bool = False
    """It caches only requests that have a `prompt_cache_key`."""
    shared_quota: bool = False
    """All its models draw on one allowance."""
    free_per_minute: dict[Literal["requests", "tokens"], int] = {}
    """A free key's limits on each model. They decide how many questions a run begins with, and pace none."""
    day_ends_in: str = ""
    """The time zone in which its daily quotas return at midnight."""

    def url(self, settings: ProviderSettings) -> str:
        """Return the address of its API: the user's, or else the usual one."""
        url = settings.base_url or self.base_url
        if url and self.url_suffix and not url.endswith("/v1"):
            return url.removesuffix("/openai") + self.url_suffix
        return url

    def headers_for(self, settings: ProviderSettings) -> dict[str, str]:
        """Return its own headers, with the user's key filled in."""
        key = key_text(settings)
        headers = {name: value.format(key=key) for name, value in self.headers.items()}
        if self.workspace_header and settings.workspace_id:
            headers[self.workspace_header] = settings.workspace_id
        return headers


def key_text(settings: ProviderSettings) -> str:
    """Return the API key as plain text, which is empty if there is no key."""
    if not settings.api_key:
        return ""
    return settings.api_key.get_secret_value()


@dataclass(eq=False)
class Route:
    """One model behind one key, with what has been learned about it. Only its own methods change it."""

    provider: Provider
    settings: ProviderSettings
    model: str
    facts: ModelFacts
    pacer: Pacer
    context_tokens: int | None
    """CONTEXT_TOKENS."""
    gate: Gate = field(default_factory=Gate)
    own_model: Any = None
    """The smolagents Model to call, if the user passed one."""
    transcribes: bool = False
    """It turns speech into text, and does not chat."""
    named: bool = False
    """The user asked for this model."""
    reserve: Literal["", "spare", "unknown"] = ""
    """Not chosen. A spare one chats when the chosen ones are out, an unknown one if they are retired."""
    first_protocol: ProtocolId = "chat"
    """How to talk to it, unless it turns out to need another protocol."""
    formats: FormatMemory = field(default_factory=FormatMemory)
    extra_body: dict[str, Any] = field(default_factory=dict)
    """LLM_EXTRA_BODY."""
    today: DailyCount | None = None
    """Its requests today, for a model with `free_requests`."""
    free_refusals: DailyCount | None = None
    """How often its key has been refused today at one of a free key's limits, on any model."""

    # What has been learned.
    refuses: set[str] = field(default_factory=set)
    """The parameters that it does not take, which can include "images" and "system"."""
    token_scale: float = 1.0
    """The provider's count of a prompt's tokens, divided by our estimate."""
    thinks_least: bool = False
    refusals: Refusals = field(default_factory=Refusals)
    retired: bool = False
    out_until: float = 0.0
    """Until then it is not used at all."""
    out_because: str = ""
    resumes: bool = False
    """It is known to come back at `out_until`."""
    service_out_until: dict[str, float] = field(default_factory=dict)
    """A service can have a daily quota of its own, which runs out while chat goes on."""

    def __str__(self) -> str:
        return f"{self.provider.id}/{self.model}"

    def setting(self, name: str) -> str:
        """Return what the user must change to set that field of ProviderSettings for this route."""
        if self.own_model is None:
            return f"{self.provider.id}_{name}".upper()
        if name == "model":
            return "your model's model_id"
        return f"your model's {name}"

    @property
    def url(self) -> str:
        """The address of the provider's API."""
        return self.provider.url(self.settings)

    @property
    def protocol(self) -> ProtocolId:
        """How to talk to it. OpenAI's two protocols stand in for each other."""
        if "responses" in self.refuses:
            return "chat"
        if "chat" in self.refuses:
            return "responses"
        return self.first_protocol

    # What it can do now.

    @property
    def usable(self) -> bool:
        """Whether it may be sent a request now."""
        return time.time() >= self.out_until

    @property
    def avoided(self) -> bool:
        """Whether it failed a short while ago, so that others are tried first."""
        return self.gate.is_avoided(self.scarce)

    @property
    def scarce(self) -> bool:
        """Whether it has few requests a day. Its key is taken to be free, until it turns out to be paid."""
        has_few = 0 < (self.facts.free_requests or 0) < _FEW_REQUESTS
        return has_few and not self.is_known_paid

    @property
    def is_known_paid(self) -> bool:
        """Whether the user says that the key is paid, or this model has served well past the free number."""
        if self.settings.free_key is not None:
            return not self.settings.free_key
        if not (self.today and self.facts.free_requests):
            return False
        return self.today.count() > self.facts.free_requests * _PAID_KEY_FACTOR

    @property
    def is_known_free(self) -> bool:
        """Whether the user says that the key is free, or it has been refused today as a free one is."""
        if self.settings.free_key is not None:
            return self.settings.free_key
        return self.free_refusals is not None and self.free_refusals.count() > 0

    @property
    def requests_left(self) -> int:
        """What is left today of a free key's requests, for a model with `free_requests`."""
        if not (self.today and self.facts.free_requests):
            return 0
        return max(self.facts.free_requests - self.today.count(), 0)

    @property
    def sees(self) -> bool:
        """Whether it takes images."""
        return self.facts.vision and "images" not in self.refuses

    @property
    def can_think_less(self) -> bool:
        """Whether it has a switch for thinking that has not been turned down yet."""
        has_switch = bool(self.facts.least_effort) or self.provider.thinking != "reasoning_effort"
        return has_switch and not self.thinks_least

    def offers(self, service_name: str) -> bool:
        """Whether it has that service, such as "video"."""
        pattern = self.provider.services.get(service_name)
        return pattern is not None and bool(re.search(pattern, self.model))

    def is_service_out(self, service_name: str) -> bool:
        """Whether that service's own quota for the day is used up."""
        return time.time() < self.service_out_until.get(service_name, 0)

    # How much fits in a request.

    @property
    def token_budget(self) -> int:
        """The most tokens in one request, reply included."""
        limits = (self.facts.window, self.context_tokens, self.pacer.tokens_per_minute)
        return int(min(limit for limit in limits if limit))

    @property
    def has_tight_budget(self) -> bool:
        """Whether so little fits in a request, as with a free Groq key, that thinking must give way."""
        return self.token_budget < _TIGHT_TOKEN_BUDGET

    def reply_budget(self, factor: int = 1) -> int:
        """Return the tokens to allow a reply: a quarter of the budget, times `factor`, up to three fifths."""
        usual = min(self.token_budget // 4, _USUAL_REPLY_TOKENS)
        most = min(self.token_budget * 3 // 5, self.facts.longest_reply)
        return min(usual * factor, most)

    def prompt_budget(self, reply_factor: int = 1) -> int:
        """Return the tokens that a prompt may have by our estimate, with a margin for its error."""
        provider_tokens = self.token_budget - self.reply_budget(reply_factor)
        return int(provider_tokens / self.token_scale * _ESTIMATE_MARGIN)

    # What happened to a request.

    def count_request(self) -> None:
        """Count a request against the day's free ones, if their number is known."""
        if self.today:
            self.today.add()

    def note_free_refusal(self) -> None:
        """Record that a request was refused at one of a free key's limits, which shows that it is free."""
        if self.free_refusals:
            self.free_refusals.add()

    def note_reply(self) -> None:
        """Record that a request was answered, which ends any outage."""
        self.gate.open()
        self.refusals.note_reply()
        self.count_request()

    def note_token_count(self, counted: int, estimated: int) -> None:
        """Learn from the provider's count of a prompt. The scale rises at once, and falls slowly."""
        self.token_scale = max(1.0, counted / estimated, self.token_scale * _TOKEN_SCALE_DECAY)

    def note_low_estimate(self, factor: float) -> None:
        """Record that a prompt was too large although it should have fitted, and count higher from now on."""
        self.token_scale = min(self.token_scale * factor, _MOST_TOKEN_SCALE)

    def note_refused(self, parameter: str) -> None:
        """Record that the model does not take a parameter, which is then left out of every request."""
        self.refuses.add(parameter)

    def correct_facts(self, **facts: int | str | None) -> None:
        """Replace some of the model's facts, such as `window`, with what an error has shown."""
        self.facts = self.facts.model_copy(update=facts)

    def think_less(self) -> None:
        """Ask for the least thinking from now on."""
        self.thinks_least = True

    def take_out(self, because: str, seconds: float | None = None) -> None:
        """Stop using the model for that long. If it is not known to come back, it is tried in an hour."""
        self.resumes = seconds is not None
        if seconds is None:
            seconds = _UNKNOWN_OUT_SECONDS
        self.out_because = because
        self.out_until = time.time() + max(seconds, _SHORTEST_OUT_SECONDS)

    def retire(self, because: str) -> None:
        """Record that the provider does not have this model, so that any other that it lists may stand in."""
        self.retired = True
        self.take_out(because)

    def take_service_out(self, service_name: str, seconds: float | None) -> None:
        """Stop using one service for that long, or else for an hour. Chat goes on."""
        self.service_out_until[service_name] = time.time() + (seconds or _UNKNOWN_OUT_SECONDS)
