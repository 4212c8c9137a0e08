"""Rewords a message for the page. Elsewhere it names a variable or a flag, and here a field or a button."""

import os
import re

from agent.models import catalogue
from settings import Settings, dotenv_variables
from ui.users import User

_SHORTEST_SECRET = 8
# Patterns in the command line's messages, and what the page says in their place. They apply in this order.
_PHRASES = {
    r" \(or set \w+\)": "",
    r"Use another --out, or start over \(.*?\)": "Press “Start over”",
    r"start over \(.*?\)": "press “Start over”",
    r"\S+[/\\](?:run\.json|tasks\.jsonl) is damaged\. Restore it, .*": "This run's files are damaged.",
    r"\S+ is in use by a run that is still going": "That run is still going",
    r"\S+ was written by a newer": "This run was written by a newer",
    r"\bGROQ_API_KEY is faster": "A Groq key is faster",
    r"Set GOOGLE_API_KEY, or <PROVIDER>_VISION": "A Google key can see them",
    r"check what you pasted, or \w+": "check your key under Set-up",
}


def explain(user: User, message: str) -> str:
    """Return the message in the page's words, with its keys hidden."""
    message = _hide_pasted_secrets(user, message)
    variables_in_use = _variables_in_use(user)
    rewordings = _PHRASES | _field_names()
    for pattern, replacement in rewordings.items():
        for phrase in set(re.findall(pattern, message)):
            # A variable that the user has set is the right thing to name.
            if variables_in_use.isdisjoint(_words(phrase)):
                message = message.replace(phrase, replacement)
    if not user.trusted and _words(message).intersection(Settings.variables()):
        message += " To change that setting, duplicate this Space."
    return str(user.settings.redact(message))


def _hide_pasted_secrets(user: User, message: str) -> str:
    choices = user.state.choices
    for secret in (choices.key.strip(), choices.token.strip()):
        if len(secret) >= _SHORTEST_SECRET:
            message = message.replace(secret, "[secret]")
    return message


def _variables_in_use(user: User) -> set[str]:
    """Return the variables that this user has set, unless a pasted key has taken their place."""
    if not user.trusted or user.state.choices.key:
        return set()
    return {*os.environ, *dotenv_variables()}


def _field_names() -> dict[str, str]:
    """Return patterns for the variables that have a field under Set-up, each with the field's name."""
    any_key = "|".join(f"{provider.upper()}_API_KEY" for provider in catalogue.providers())
    list_of_keys = rf"\b(?:{any_key})(?:(?:,| or) (?:{any_key}))*"  # "A_API_KEY, B_API_KEY or C_API_KEY"
    return {
        list_of_keys: "“API key” under Set-up",
        r"\bset HF_TOKEN\b": "paste a Hugging Face token under Set-up",
        r"\bHF_TOKEN\b": "“Hugging Face token” under Set-up",
        r"\b[A-Z]+_MODEL or --model": "“Model” under Set-up",
    }


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))
