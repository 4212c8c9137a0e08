"""One fixed model, for work on a finished run: judging its answers, or diagnosing its misses."""

import threading
from collections.abc import Callable

from agent.models.messages import Message, Request
from agent.models.router import Router
from agent.runtime.events import Trace
from agent.runtime.limits import Limits, Spending
from settings import Settings

_NO_TIME_LIMIT = 1e9


class OneModel:
    """The best model that the settings give. No other stands in for it, so all its replies are comparable."""

    def __init__(self, settings: Settings, stop: threading.Event) -> None:
        settings = settings.but(
            provider_fallback_enabled=False,
            question_timeout_seconds=_NO_TIME_LIMIT,
            question_token_budget=None,
            question_cost_budget=None,
            run_cost_budget=None,
        )
        route = Router(settings).main()
        self.settings = settings.but(llm_provider=route.provider.id, llm_model=(route.model,))
        self.name = f"{route.provider.id}/{route.model}"
        self.is_local = route.provider.local
        self._router = Router(self.settings)
        self._stop = stop

    def ask(self, messages: Callable[[int], list[Message]], spending: Spending) -> str:
        """Return the reply. `messages` takes a budget in tokens, and returns a conversation that fits it.

        Raise ModelError if the model fails, and Paused if its quota is used up.
        """
        limits = Limits(self.settings, spending, self._stop)
        reply = self._router.ask(Request(messages), limits, Trace(self.settings))
        return reply.text
