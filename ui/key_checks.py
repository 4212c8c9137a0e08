"""Asks providers whether they accept a user's keys, and the Hub whether their token opens GAIA's files."""

import contextlib
from dataclasses import dataclass
from typing import Literal

from agent.models import catalogue, client
from agent.models.faults import Fault
from agent.models.route import Provider
from gaia_client import CourseClient, CourseUnreachable
from harness.doctor import Finding
from settings import Settings, UserError
from ui.users import User

ATTACHMENTS = "Course attachments"
"""The subject of the finding about a token."""
KeyVerdict = Literal["accepted", "refused", "unchecked"]


@dataclass(frozen=True)
class _CheckedToken:
    token_hash: int
    finding: Finding


class KeyChecks:
    """Keeps each user's last results, so that drawing the page waits for no service. It keeps no key."""

    def __init__(self) -> None:
        # Both are by the user's name.
        self._keys: dict[str, dict[int, KeyVerdict]] = {}
        self._tokens: dict[str, _CheckedToken] = {}

    def check_keys(self, user: User) -> None:
        """Send each of the user's keys to its provider, and remember what it says."""
        with contextlib.suppress(UserError):  # the set-up panel reports it
            settings = user.run_settings()
            verdicts = {}
            for provider in catalogue.chosen_providers(settings):
                verdicts[_key_hash(provider, settings)] = _ask_provider(provider, settings)
            self._keys[user.name] = verdicts

    def check_token(self, user: User) -> None:
        """Check the user's token. If it is a Space's secret and does not work, turn to the login's."""
        settings = user.settings_with_token()
        try:
            CourseClient(settings).check_dataset_access(None)
            finding = Finding(ATTACHMENTS, "ok", "your token can fetch them.")
        except CourseUnreachable:
            finding = Finding(
                ATTACHMENTS, "warning", "Hugging Face did not answer, so your token is unchecked."
            )
        except UserError as error:
            finding = Finding(ATTACHMENTS, "problem", str(error))
            if user.is_trusted_on_space and not user.state.choices.token:
                user.state.use_login = True
        self._tokens[user.name] = _CheckedToken(hash(settings.hf_token), finding)

    def verdict(self, user: User, provider: Provider, settings: Settings) -> KeyVerdict:
        """Return what the provider said of this key at the user's last check."""
        return self._keys.get(user.name, {}).get(_key_hash(provider, settings), "unchecked")

    def token_finding(self, user: User) -> Finding | None:
        """Return what was found of the user's present token, or None if it has not been checked."""
        checked = self._tokens.get(user.name)
        token = user.settings_with_token().hf_token
        if checked and checked.token_hash == hash(token):
            return checked.finding
        return None


def _key_hash(provider: Provider, settings: Settings) -> int:
    return hash((provider.id, settings.provider(provider.id).api_key))


def _ask_provider(provider: Provider, settings: Settings) -> KeyVerdict:
    """Send the provider its key, if it needs one."""
    provider_settings = settings.provider(provider.id)
    if not provider_settings.api_key:
        return "accepted"
    if catalogue.setup_problem(provider, provider_settings):
        return "refused"
    try:
        if provider.key_check and not provider_settings.base_url:
            client.check_key(provider.key_check, provider_settings.api_key)
        else:
            client.list_models(provider, provider_settings)
    except Fault as fault:
        # A key that may not list models may still be allowed to use them.
        is_only_forbidden = fault.message.startswith("403")
        if fault.kind == "key" and not is_only_forbidden:
            return "refused"
        return "unchecked"
    return "accepted"
