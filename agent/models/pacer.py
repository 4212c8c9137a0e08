"""Spaces requests so that a minute's allowance is used, and not overrun. One pacer per model and key."""

import contextlib
import hashlib
import math
import threading
import time
import weakref
from collections.abc import Mapping

MINUTE = 60.0
_MINUTES_BETWEEN_SPELLS = 5
"""Refusals that are this far apart are taken to have different causes."""


class _Bucket:
    """An allowance that refills evenly. Bookings can take it below zero, which forms a queue."""

    def __init__(self) -> None:
        self.per_minute: float | None = None
        """None while no limit is known."""
        self._level = 0.0
        self._refilled_at = time.monotonic()

    def refill(self, now: float) -> None:
        """Add what has come back since the last refill."""
        if self.per_minute:
            regained = (now - self._refilled_at) * self.per_minute / MINUTE
            self._level = min(self._level + regained, self.per_minute)
        self._refilled_at = now

    def delay(self, amount: float) -> float:
        """Return the seconds that a request of that size would have to wait."""
        if not self.per_minute:
            return 0
        missing = min(amount, self.per_minute) - self._level
        return max(missing, 0) * MINUTE / self.per_minute

    def take(self, amount: float) -> None:
        self._level -= amount

    def give_back(self, amount: float) -> None:
        self._level += amount

    def learn(self, per_minute: float, remaining: float) -> None:
        """Take in the provider's figures. They do not yet count the requests that are booked here."""
        if self.per_minute:
            self._level = min(self._level, remaining)
        else:
            self._level = remaining
        self.per_minute = per_minute

    def drain(self, amount: float, seconds: float) -> None:
        """Lower the level, so that a request of that size must wait at least that many seconds."""
        if self.per_minute:
            regained = seconds * self.per_minute / MINUTE
            self._level = min(self._level, amount - regained)


class Pacer:
    """Times the requests to one model. It starts with no limits, and learns them from headers and errors."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._tokens = _Bucket()
        self._requests = _Bucket()
        self._next_request_at = 0.0
        self._closed_until = 0.0
        self._first_refusal_at = -math.inf
        self._last_refusal_at = -math.inf

    @property
    def tokens_per_minute(self) -> float | None:
        """The provider's limit, or None while it is not known."""
        return self._tokens.per_minute

    @property
    def requests_per_minute(self) -> float | None:
        """The provider's limit, or None while it is not known."""
        return self._requests.per_minute

    @property
    def closed(self) -> bool:
        """Whether the provider has asked for a wait that is not over."""
        return time.monotonic() < self._closed_until

    def delay(self, tokens: int) -> float:
        """Return the seconds that a request of that size would have to wait, without booking it."""
        with self._lock:
            return self._delay(tokens)

    def book(self, tokens: int, interval: float = 0) -> float:
        """Reserve the quota for a request, and return the seconds to wait before sending it.

        The request after it is then held back for at least `interval` seconds more.
        """
        with self._lock:
            delay = self._delay(tokens)
            if interval:
                self._next_request_at = time.monotonic() + delay + interval
            else:
                self._next_request_at = 0
            self._tokens.take(tokens)
            self._requests.take(1)
            return delay

    def refund(self, tokens: int, requests: int = 0) -> None:
        """Give back what was booked and not used."""
        with self._lock:
            self._tokens.give_back(tokens)
            self._requests.give_back(requests)

    def answered(self, unused: int) -> None:
        """Record that a request was answered, and give back the tokens that it did not use."""
        with self._lock:
            self._tokens.give_back(unused)
            self._last_refusal_at = -math.inf

    def note_refusal(self) -> float:
        """Record a refusal, and return for how many seconds there have been only refusals."""
        with self._lock:
            now = time.monotonic()
            if now - self._last_refusal_at >= _MINUTES_BETWEEN_SPELLS * MINUTE:
                self._first_refusal_at = now
            self._last_refusal_at = now
            return now - self._first_refusal_at

    def read(self, headers: Mapping[str, str]) -> None:
        """Learn a minute's limits from a reply's headers."""
        for name in ("tokens", "tokens-minute"):
            self._read_limit(headers, name, self._tokens)
        # Plain "requests" is left out, since some providers mean a day by it.
        for name in ("req-minute", "requests-minute"):
            self._read_limit(headers, name, self._requests)

    def limit(self, unit: str, per_minute: float) -> None:
        """Learn a minute's limit on "tokens" or on "requests", which an error has stated."""
        bucket = self._tokens if unit == "tokens" else self._requests
        with self._lock:
            bucket.learn(per_minute, remaining=per_minute)

    def close(self, seconds: float, tokens: int = 0, unit: str | None = None) -> None:
        """Hold requests back after a refusal. The refused one may go in `seconds`, and others after it.

        Args:
            seconds: How long to send nothing.
            tokens: The size of the refused request.
            unit: What ran out, "tokens" or "requests", if that is known.
        """
        with self._lock:
            now = time.monotonic()
            self._closed_until = max(self._closed_until, now + seconds)
            self._refill(now)
            if unit == "tokens":
                self._tokens.drain(tokens, seconds)
            elif unit == "requests":
                self._requests.drain(1, seconds)

    def _read_limit(self, headers: Mapping[str, str], name: str, bucket: _Bucket) -> None:
        with self._lock, contextlib.suppress(KeyError, ValueError):
            limit = float(headers[f"x-ratelimit-limit-{name}"])
            remaining = float(headers.get(f"x-ratelimit-remaining-{name}", limit))
            bucket.refill(time.monotonic())
            bucket.learn(limit, remaining)

    def _refill(self, now: float) -> None:
        self._tokens.refill(now)
        self._requests.refill(now)

    def _delay(self, tokens: int) -> float:
        now = time.monotonic()
        self._refill(now)
        return max(
            self._tokens.delay(tokens),
            self._requests.delay(1),
            self._closed_until - now,
            self._next_request_at - now,
            0,
        )


_pacers: weakref.WeakValueDictionary[bytes, Pacer] = weakref.WeakValueDictionary()
_pacers_lock = threading.Lock()


def shared_pacer(base_url: str, key: str, model: str) -> Pacer:
    """Return the one pacer that every question and run in this process uses for that model and key."""
    identity = hashlib.sha256(f"{base_url} {key} {model}".encode()).digest()
    with _pacers_lock:
        return _pacers.setdefault(identity, Pacer())
