"""Rewords a message for the page. Elsewhere it names a variable or a flag, and here a field or a button."""

import os
import re

from agent.models import catalogue
from settings import Settings, dotenv_variables
from ui.access import User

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
    choices = user.state.choices
    for secret in filter(lambda secret: len(secret) >= 8, (choices.key.strip(), choices.token.strip())):
        message = message.replace(secret, "[secret]")
    # A variable that the user has set is the right thing to name, unless a pasted key has taken its place.
    own = {*os.environ, *dotenv_variables()} if user.trusted and not choices.key else set()
    keys = "|".join(f"{name.upper()}_API_KEY" for name in catalogue.providers())
    fields = {
        rf"\b(?:{keys})(?:(?:,| or) (?:{keys}))*": "“API key” under Set-up",
        r"\bset HF_TOKEN\b": "paste a Hugging Face token under Set-up",
        r"\bHF_TOKEN\b": "“Hugging Face token” under Set-up",
        r"\b[A-Z]+_MODEL or --model": "“Model” under Set-up",
    }
    for pattern, words in (_PHRASES | fields).items():
        for found in set(re.findall(pattern, message)):
            if own.isdisjoint(re.findall(r"\w+", found)):
                message = message.replace(found, words)
    if not user.trusted and set(re.findall(r"\w+", message)) & set(Settings.variables()):
        message += " To change that setting, duplicate this Space."
    return str(user.settings.redact(message))
