"""Rewords a message for the page. Elsewhere it names a variable or a flag, and here a field or a button."""

import os
import re

from agent.models import catalogue
from settings import Settings, dotenv_variables
from ui.users import User

_SHORTEST_SECRET = 8
_WEB_PAGE = re.compile(
    r"<(?:!doctype|html|head|body|h1|title)\b(?:.*</html>|[^\n]*(?:\s*<[^\n]*)*)", re.I | re.S
)
"""What a proxy sends in place of an error's text: `<html><body>502 …`, whole or cut off."""
_TASK_ID = re.compile(r"^(?P<id>\S+)(?= got no new answer)")  # as in "8e867cd7 got no new answer"
_VARIABLE = r"[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+"  # such as SCORING_API_URL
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
    r"http\S+/(?:submit|questions|random-question) answered \d+": "The course's server is down or busy",
    r"\S+ cannot be written to": "The run cannot be saved",
    r"\bResume (?=after|tomorrow)": "Run it again ",
    r"\b(?:then|and) resume\b": "then run it again",
    r"\bResume this one with\b": "Continue this one in a terminal, with",
    # A variable that the user has never set is not to blame.
    rf" \((?:check )?{_VARIABLE}\)": "",
    rf" Check (?!\w+_API_KEY){_VARIABLE}\.": "",
    rf"Check {_VARIABLE} and\b": "Check",
}


def explain(user: User, message: str) -> str:
    """Return the message in the page's words, with its keys hidden."""
    if not message:
        return ""
    message = _hide_pasted_secrets(user, message)
    message = _WEB_PAGE.sub("a web page came back.", message)
    variables_in_use = _variables_in_use(user)
    rewordings = _PHRASES | _field_names()
    for pattern, replacement in rewordings.items():
        for phrase in set(re.findall(pattern, message)):
            # A variable that the user has set is the right thing to name.
            if variables_in_use.isdisjoint(_words(phrase)):
                message = message.replace(phrase, replacement)
    if _words(message).intersection(Settings.variables()) - variables_in_use:
        message += f" {_where_to_set(user)}"
    return str(user.settings.redact(message))


def with_row_numbers(message: str, numbers: dict[str, int]) -> str:
    """Return the message with the task that it begins with named as in the list: `Question 3`."""
    found = _TASK_ID.search(message)
    if not found or found["id"] not in numbers:
        return message
    return f"Question {numbers[found['id']]}{message[found.end() :]}"


def _where_to_set(user: User) -> str:
    if not user.trusted:
        return "To change that setting, duplicate this Space."
    if user.name:
        return "Settings are variables in this Space's settings."
    return "Settings go in the file .env, which is read when the page starts."


def _hide_pasted_secrets(user: User, message: str) -> str:
    choices = user.state.choices
    for secret in (choices.key.strip(), choices.token.strip()):
        if len(secret) >= _SHORTEST_SECRET:
            message = message.replace(secret, "[secret]")
    return message


def _variables_in_use(user: User) -> set[str]:
    """Return the variables that this user has set, unless a pasted key has taken their place."""
    if not user.trusted:
        return set()
    names = {*os.environ, *dotenv_variables()}
    if user.state.choices.key:
        return {name for name in names if not name.endswith(("_API_KEY", "_MODEL", "HF_TOKEN"))}
    return names


def _field_names() -> dict[str, str]:
    """Return patterns for the variables that have a field under Set-up, each with the field's name."""
    any_key = "|".join(f"{provider.upper()}_API_KEY" for provider in catalogue.providers())
    list_of_keys = rf"\b(?:{any_key})(?:(?:,| or) (?:{any_key}))*"  # "A_API_KEY, B_API_KEY or C_API_KEY"
    return {
        list_of_keys: "“API key” under Set-up",
        r"\bset HF_TOKEN\b": "paste a Hugging Face token under Set-up",
        r"\bHF_TOKEN\b": "“Hugging Face token” under Set-up",
        r"\b[A-Z]+_MODEL or --model": "“Model” under Set-up",
        r"\bLLM_MODEL\b": "“Model” under Set-up",
        r"\bSet HF_USERNAME, or WIKIPEDIA_CONTACT\b": "Give your username, or set WIKIPEDIA_CONTACT",
    }


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))
