"""Wikimedia's rules for programs: the User-Agent names someone to contact, and requests keep a pace."""

import math
import re
import threading
import time
from collections import deque
from urllib.parse import urlsplit

from settings import Settings
from tools import ToolError
from tools.web.deadline import Deadline
from tools.web.guard import endpoint

DOMAINS = (
    "wikipedia.org",
    "wiktionary.org",
    "wikiquote.org",
    "wikisource.org",
    "wikibooks.org",
    "wikinews.org",
    "wikivoyage.org",
    "wikiversity.org",
    "wikidata.org",
    "wikifunctions.org",
    "wikimedia.org",
    "mediawiki.org",
)
# Requests a minute, to all of its sites together.
API_RATE_WITH_CONTACT = 200
API_RATE_WITHOUT_CONTACT = 10
PAGE_RATE = 600  # our own choice, as the two limits above are for its APIs
MINUTE_SECONDS = 61.0  # a second more, as a request reaches the server a little after its turn
DEFAULT_PAUSE_SECONDS = 5.0  # after a 429 that names no time
_LONGEST_WAIT_SECONDS = 65
_MAX_CONTACT_CHARS = 200  # Wikimedia looks for no contact in a very long User-Agent

_API_PATH = re.compile(r"/w/(api|rest)\.php|/api/")  # /w/api.php or /api/rest_v1/page/summary/Crate
_API_HOST = "api.wikimedia.org"
_USERNAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]*")
_CONTACT_FORMS = (
    r"https?://[\w-]+(\.[\w-]+)+(?![\w.:@-])[\w/.%~-]*",  # a URL with no login, up to its query
    r"(?<![^\s<(])(mailto:)?[\w.+-]+@[\w-]+(\.[\w-]+)+",  # ann@example.org
    r"\[\[User:[\w .-]+\]\]",  # [[User:Ann]]
)
_CONTACT = re.compile("|".join(_CONTACT_FORMS), re.ASCII)


class NoTurnSoon(ToolError):
    """A request was not sent, because its turn is too far off."""


def owns(url: str) -> bool:
    """Whether a URL is on one of Wikimedia's sites."""
    host = endpoint(url).host.rstrip(".")
    return any(host == domain or host.endswith(f".{domain}") for domain in DOMAINS)


def contact(settings: Settings) -> str:
    """Return the user's email, URL or wiki name, in a form that Wikimedia recognises, or else ""."""
    candidates = [settings.wikipedia_contact, settings.web_contact]
    if settings.space_id:
        candidates.append(f"https://huggingface.co/spaces/{settings.space_id}")
    username = settings.hf_username.strip().removeprefix("@")
    if _USERNAME.fullmatch(username) and not username.startswith("hf_"):  # as a token does
        candidates.append(f"https://huggingface.co/{username}")

    for candidate in candidates:
        match = _CONTACT.search(candidate)
        if match and len(match[0]) <= _MAX_CONTACT_CHARS and settings.redact(candidate) == candidate:
            return match[0]
    return ""


class Allowance:
    """So many requests in any one minute. They go at once while some are left, and then wait in line."""

    def __init__(self, rate: int, advice: str = "") -> None:
        self._rate = rate
        self._advice = advice
        self._lock = threading.Lock()
        self._turns: deque[float] = deque(maxlen=rate)
        """When the latest requests were sent, or will be."""
        self._paused_until = -math.inf

    def wait_for_turn(self, deadline: Deadline) -> None:
        """Sleep until a request may be sent. Raise NoTurnSoon at once if that would take too long."""
        give_up_at = time.monotonic() + min(_LONGEST_WAIT_SECONDS, deadline.left)
        while True:
            turn = self._book_turn(give_up_at)
            deadline.sleep(turn - time.monotonic())
            if self._paused_until <= turn:  # or else another request was refused during the sleep
                return

    def pause(self, seconds: float) -> None:
        """Let no request go for this long."""
        with self._lock:
            self._paused_until = max(self._paused_until, time.monotonic() + seconds)

    def _book_turn(self, give_up_at: float) -> float:
        with self._lock:
            now = time.monotonic()
            turn = max(now, self._paused_until)
            if len(self._turns) == self._rate:
                turn = max(turn, self._turns[0] + MINUTE_SECONDS)
            if turn > max(now, give_up_at):
                message = f"Wikimedia takes no more such requests from us for {math.ceil(turn - now):,} s."
                raise NoTurnSoon(f"{message} {self._advice}".strip())
            self._turns.append(turn)
            return turn


class Allowances:
    """All that Wikimedia allows this process."""

    def __init__(self) -> None:
        advice = "Reading an article by its URL has a limit of its own."
        self._pages = Allowance(PAGE_RATE)
        self._api_with_contact = Allowance(API_RATE_WITH_CONTACT, advice)
        self._api_without_contact = Allowance(
            API_RATE_WITHOUT_CONTACT, f"{advice} The user can raise this one by setting WIKIPEDIA_CONTACT."
        )

    def of(self, url: str, has_contact: bool) -> Allowance:
        """Return the allowance that a request to one of Wikimedia's URLs counts against."""
        is_api = _API_PATH.match(urlsplit(url).path) or endpoint(url).host == _API_HOST
        if not is_api:
            return self._pages
        if has_contact:
            return self._api_with_contact
        return self._api_without_contact


allowances = Allowances()
