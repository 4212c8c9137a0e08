"""A provider's row, and a route: one model behind one key, with what has been learned about it."""

import time
from dataclasses import dataclass, field
from datetime import date
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from agent.models.daily import DailyCount
from agent.models.pacer import Pacer
from settings import ProviderId, ProviderSettings

_USUAL_REPLY = 16_000


class ModelFacts(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    window: int = 128_000
    longest_reply: int = 64_000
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
    """A free key's requests a day, if they are too few to use for every step. See ration.py."""


class Provider(BaseModel):
    """A row of providers.yaml."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    id: ProviderId
    base_url: str = ""
    url_suffix: str = ""
    """What its own SDK adds to the address that users give, such as /v1."""
    headers: dict[str, str] = {}
    """Sent with every request, besides the bearer token. `{key}` stands for the key."""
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
    other_models: dict[str, ModelFacts] = {}
    """Known, but too dear to be used unasked."""
    unknown_model: ModelFacts = ModelFacts()
    unasked: str = ""
    """A pattern for the listed models that may stand in for the preferred ones."""
    speech: tuple[str, ...] = ()
    """Models for /audio/transcriptions."""
    hears_in_chat: bool = False
    services: dict[str, str] = {}
    """What it does besides chat (a Service's name), each with a pattern for the models that do it."""
    thinking: Literal["reasoning_effort", "reasoning", "chat_template", "thinking"] = "reasoning_effort"
    takes_temperature: bool = True
    cache_marks: str = ""
    """A pattern for the models that cache only what is marked with `cache_control`."""
    cache_key: bool = False
    """It caches only requests that have a `prompt_cache_key`."""
    shared_quota: bool = False
    """All its models draw on one allowance."""
    day_ends_in: str = ""
    """The time zone in which its daily quotas return at midnight."""

    def url(self, own: ProviderSettings) -> str:
        """Return the address of its API: the user's, or else the usual one."""
        url = own.base_url or self.base_url
        if url and self.url_suffix and not url.endswith("/v1"):
            return url.removesuffix("/openai") + self.url_suffix
        return url

    def headers_for(self, own: ProviderSettings) -> dict[str, str]:
        key = own.api_key.get_secret_value() if own.api_key else ""
        return {name: value.format(key=key) for name, value in self.headers.items()}


@dataclass(eq=False)
class Route:
    """One model behind one key, with what has been learned about it."""

    provider: Provider
    settings: ProviderSettings
    model: str
    facts: ModelFacts
    pacer: Pacer
    cap: int | None
    """CONTEXT_TOKENS."""
    own_model: Any = None
    """The smolagents Model to call, if the user passed one."""
    transcribes: bool = False
    named: bool = False
    """The user asked for this model."""
    reserve: Literal["", "spare", "unknown"] = ""
    """Not chosen. A spare one chats when the chosen ones are out, an unknown one if they are retired."""
    native: bool = False
    """It is reached through Anthropic's own API."""
    extra_body: dict[str, Any] = field(default_factory=dict)
    """LLM_EXTRA_BODY."""
    today: DailyCount | None = None
    """Its requests today, for a model with `free_requests`."""

    # What has been learned.
    refuses: set[str] = field(default_factory=set)
    token_scale: float = 1.0
    """The provider's count of a prompt, over our estimate."""
    thinks_least: bool = False
    lost_requests: int = 0
    avoid_until: float = 0.0
    """Until then it is tried last."""
    retired: bool = False
    out_until: float = 0.0
    out_because: str = ""
    resumes: bool = False
    """Waiting will bring it back."""
    service_out_until: dict[str, float] = field(default_factory=dict)
    """A service can have a daily quota of its own, which runs out while chat goes on."""

    def __str__(self) -> str:
        return f"{self.provider.id}/{self.model}"

    def setting(self, name: str) -> str:
        """Return what the user must change to set that field of ProviderSettings for this route."""
        if self.own_model is not None:
            return f"your model's {'model_id' if name == 'model' else name}"
        return f"{self.provider.id}_{name}".upper()

    @property
    def url(self) -> str:
        return self.provider.url(self.settings)

    @property
    def usable(self) -> bool:
        return time.time() >= self.out_until

    @property
    def avoided(self) -> bool:
        return time.time() < self.avoid_until

    @property
    def scarce(self) -> bool:
        """Whether it has few requests a day. A key that has been served well past the free number is paid."""
        if not (self.today and self.facts.free_requests):
            return False
        is_free = self.settings.free_key
        return self.today.count() <= self.facts.free_requests * 1.5 if is_free is None else is_free

    @property
    def requests_left(self) -> int:
        """What is left today of a free key's requests, for a model with `free_requests`."""
        return max((self.facts.free_requests or 0) - self.today.count(), 0) if self.today else 0

    @property
    def sees(self) -> bool:
        return self.facts.vision and "images" not in self.refuses

    @property
    def can_think_less(self) -> bool:
        switch = self.facts.least_effort or self.provider.thinking != "reasoning_effort"
        return bool(switch) and not self.thinks_least

    @property
    def room(self) -> int:
        """Tokens in one request, reply included."""
        return int(min(filter(None, (self.facts.window, self.cap, self.pacer.tokens_per_minute))))

    def reply_room(self, stretch: int = 1) -> int:
        """Return the tokens to allow a reply: a quarter of the room, or more if replies were cut off."""
        return min(min(self.room // 4, _USUAL_REPLY) * stretch, self.room * 3 // 5, self.facts.longest_reply)

    def prompt_room(self, stretch: int = 1) -> int:
        """Return the estimated tokens that a prompt may have, with a margin for the estimate."""
        return int((self.room - self.reply_room(stretch)) / self.token_scale * 0.95)

    token_budget = room
    reply_budget = reply_room
    prompt_budget = prompt_room
