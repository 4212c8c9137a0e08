"""The User-Agent header that we send, and the Retry-After header that a busy server sends back."""

import requests
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from settings import Settings


def user_agent(settings: Settings, contact: str = "") -> str:
    """Return our User-Agent, with `contact` or else WEB_CONTACT as a way to reach the user."""
    contact = contact or settings.web_contact
    ascii_words = contact.encode("ascii", "ignore").decode().split()
    about = "question-answering research assistant"
    has_key = settings.redact(contact) != contact
    if ascii_words and not has_key:
        about += f"; {' '.join(ascii_words)}"
    return f"gaia-agent/0.1 ({about})"


def retry_after(response: requests.Response) -> float:
    """Return the seconds that the server asks us to wait, or 0 if it does not say so clearly."""
    try:
        return Retry().get_retry_after(response.raw) or 0
    except (InvalidHeader, ValueError):
        return 0
