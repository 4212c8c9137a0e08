"""Asks providers whether they accept a user's keys. That spends no token."""

from agent.models import catalogue, client
from agent.models.faults import Fault
from agent.models.route import Provider
from settings import Settings


class KeyChecker:
    """Remembers each user's last check, and not the keys themselves."""

    def __init__(self) -> None:
        self._refused: dict[str, set[int]] = {}

    def check(self, name: str, settings: Settings) -> None:
        chosen = catalogue.chosen_providers(settings)
        self._refused[name] = {_fingerprint(row, settings) for row in chosen if _refuses(row, settings)}

    def refused(self, name: str, provider: Provider, settings: Settings) -> bool:
        return _fingerprint(provider, settings) in self._refused.get(name, ())


def _fingerprint(provider: Provider, settings: Settings) -> int:
    return hash((provider.id, settings.provider(provider.id).api_key))


def _refuses(provider: Provider, settings: Settings) -> bool:
    own = settings.provider(provider.id)
    # Nothing has been pressed yet, so what looks like another provider's key is not sent to this one.
    if not own.api_key or not (
        own.base_url or own.api_key.get_secret_value().startswith(provider.key_prefix)
    ):
        return False
    try:
        if provider.key_check and not own.base_url:
            client.check_key(provider.key_check, own.api_key)
        else:
            client.list_models(own.base_url or provider.base_url, own.api_key, timeout=10)
    except Fault as fault:  # a key that may not list models may still be allowed to use them
        return fault.kind == "key" and not fault.message.startswith("403")
    return False
