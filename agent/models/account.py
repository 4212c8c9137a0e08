"""Recognises errors that are about the user's account, which no retry and no other model on the key cures."""

import re
import threading
from dataclasses import dataclass, field

_ADVICE_BY_WORDING = {
    r"free tier is not available in your country": (
        "its free tier is not offered in your country: turn on billing for the key, or use another provider"
    ),
    r"location is not supported|unsupported_country|(?:country|region|territory) (?:is )?not supported": (
        "it does not serve the place that you connect from: turn off any VPN, or use another provider"
    ),
    r"check your network settings": (
        "it blocks the network that you connect from: turn off any VPN or proxy, or use another provider"
    ),
    r"not scoped to a workspace|anthropic-workspace-id": (
        "the key needs a workspace: make a key inside one, or set ANTHROPIC_WORKSPACE_ID to a workspace's id"
    ),
    r"project has been denied|consumer_suspended|project.{0,40}has been (?:suspended|deleted|archived)": (
        "the key's project is denied access: make a key in a new project"
    ),
    r"service_disabled|has not been used in project": (
        "the API is turned off in the key's project: turn it on there, or make a key in a new project"
    ),
    r"api_key_\w+_blocked": "the key is restricted to other APIs or addresses: lift that, or make a new key",
    r"reported as leaked": "the key was found in public, and is blocked: make a new one",
    r"organization_restricted|account_deactivated|access_terminated|billing_not_active|"
    r"(?:organi[sz]ation|account) (?:has been|is|was) (?:restricted|disabled|suspended|deactivated)": (
        "the account is restricted: ask the provider's support why, or use another provider"
    ),
    r"failed_precondition": "the account is not ready for use: do as it says, or use another provider",
}
"""Patterns for an error's JSON in lower case, the most exact first."""

_REPLIES_THAT_CLEAR = 10
_WORD_WITH_A_DIGIT = re.compile(r"\S*\d\S*")  # such as messages[3] or req_01AB


def advice_for(error_text: str) -> str:
    """Return the cause and the way out if the error is about the account, or else ""."""
    for pattern, advice in _ADVICE_BY_WORDING.items():
        if re.search(pattern, error_text):
            return advice
    return ""


@dataclass
class Refusals:
    """One model's recent refusals whose cause is unknown. The same one for two questions concerns neither."""

    _question_by_message: dict[str, str] = field(default_factory=dict)
    _replies_since: int = 0
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def add(self, message: str, question: str) -> bool:
        """Record a refusal, and return whether another question has had the same."""
        wording = _WORD_WITH_A_DIGIT.sub("", message)
        with self._lock:
            self._replies_since = 0
            first_question = self._question_by_message.setdefault(wording, question)
        return first_question != question

    def note_reply(self) -> None:
        """Record a reply. A model that gives many between two refusals works, so they are forgotten."""
        with self._lock:
            self._replies_since += 1
            if self._replies_since >= _REPLIES_THAT_CLEAR:
                self._question_by_message.clear()
