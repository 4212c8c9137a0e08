"""Holds a model's requests back during an outage, and lets one through now and then, to probe it.

The first reply opens the gate for all. A model with few requests a day is called scarce. Its failures count
against its day, so it takes one request at a time even when it is well.
"""

import hashlib
import math
import threading
import time
import weakref
from dataclasses import dataclass, field

PROBE_SECONDS = 30.0
"""A probe that takes longer than this no longer keeps the next one back."""
SCARCE_PROBE_GAP = 20.0
"""The seconds from a failure of any model on a key to the next probe of a scarce one."""
HEAD_START = 0.2
"""The seconds by which others get to probe before the request that last failed, as it may be the cause."""


@dataclass(frozen=True, eq=False)
class Turn:
    """A request's leave to go through a gate."""

    is_probe: bool


@dataclass
class _Outage:
    """What is known of a model that has failed, and has not answered since."""

    began_at: float
    failures: int = 0
    probe_at: float = 0.0
    probe: Turn | None = None
    """The newest probe, while it is under way."""
    last_failed: object = None
    """The request that failed last."""
    is_down: bool = False
    """It is more than a slip, which requests would simply wait out."""
    avoided_until: float = 0.0


@dataclass(eq=False)
class _Key:
    """What the gates of one API key have in common. Its models are often overloaded together."""

    lock: threading.RLock = field(default_factory=threading.RLock)
    gates: dict[str, "Gate"] = field(default_factory=dict)
    scarce_probe_at: float = 0.0


class Gate:
    """Says when a request may go to one model. outages.py decides how long a failure closes it.

    In its methods, `request` is any object that stands for the request, and `scarce` is `Route.scarce`.
    """

    def __init__(self, key: _Key | None = None) -> None:
        self._key = key or _Key()
        self._turns: set[Turn] = set()
        self._outage: _Outage | None = None

    @property
    def failures(self) -> int:
        """The failures since the last reply. Requests that failed side by side count as one."""
        outage = self._outage
        return outage.failures if outage else 0

    @property
    def seconds_down(self) -> float:
        """How long ago the present outage began, or 0 if there is none."""
        outage = self._outage
        return time.monotonic() - outage.began_at if outage else 0

    def is_avoided(self, scarce: bool) -> bool:
        """Whether requests should go to another model if they can."""
        with self._key.lock:
            outage = self._outage
            if not (outage and outage.is_down):
                return False
            return time.monotonic() < outage.avoided_until or self.delay(scarce) > 0

    def delay(self, scarce: bool, request: object = None) -> float:
        """Return the seconds until a request may go. They are infinite while it must wait for another."""
        with self._key.lock:
            if scarce and self._turns:
                return math.inf
            outage = self._outage
            if not outage:
                return 0
            due_at = outage.probe_at
            if scarce:
                due_at = max(due_at, self._key.scarce_probe_at)
            if request is not None and request is outage.last_failed:
                due_at += HEAD_START
            return max(due_at - time.monotonic(), 0)

    def enter(self, scarce: bool, request: object) -> Turn | None:
        """Return a turn, which `leave` must end, or None if the request may not go yet."""
        with self._key.lock:
            if self.delay(scarce, request) > 0:
                return None
            turn = Turn(is_probe=self._outage is not None)
            self._turns.add(turn)
            if self._outage:
                self._outage.probe = turn
                self._outage.probe_at = time.monotonic() + PROBE_SECONDS
                if scarce:
                    self._hold_scarce_probes()
            return turn

    def leave(self, turn: Turn) -> None:
        """End a turn. If it was a probe that showed nothing, another request may probe."""
        with self._key.lock:
            self._turns.discard(turn)
            if self._outage and self._outage.probe is turn:
                self._outage.probe = None
                self._outage.probe_at = time.monotonic()

    def has_closed_on(self, turn: Turn) -> bool:
        """Whether an outage has begun since the turn did."""
        return self._outage is not None and not turn.is_probe

    def close(self, seconds: float, request: object, avoid_seconds: float = 0) -> None:
        """Count a failure, and let the next probe go in `seconds`.

        With `avoid_seconds`, the model is down, and for that long only probed by requests that have no other.
        """
        with self._key.lock:
            now = time.monotonic()
            outage = self._outage or _Outage(began_at=now)
            outage.failures += 1
            outage.probe_at = now + seconds
            outage.probe = None
            outage.last_failed = request
            if avoid_seconds:
                outage.is_down = True
                outage.avoided_until = now + avoid_seconds
            self._outage = outage
            self._hold_scarce_probes()

    def open(self) -> None:
        """End any outage, as the model has answered. If it was down, the key's others are worth a probe."""
        with self._key.lock:
            ended = self._outage
            self._outage = None
            if ended and ended.is_down:
                self._key.scarce_probe_at = 0
                for gate in self._key.gates.values():
                    gate._make_probe_due()

    def forget(self) -> None:
        """Drop the outage of a model that is taken out of use, so that it starts afresh when it returns."""
        with self._key.lock:
            self._outage = None

    def _make_probe_due(self) -> None:
        if self._outage and not self._outage.probe:
            self._outage.probe_at = 0
            self._outage.avoided_until = 0

    def _hold_scarce_probes(self) -> None:
        self._key.scarce_probe_at = time.monotonic() + SCARCE_PROBE_GAP


_keys: weakref.WeakValueDictionary[bytes, _Key] = weakref.WeakValueDictionary()
_keys_lock = threading.Lock()


def shared_gate(base_url: str, api_key: str, model: str) -> Gate:
    """Return the one gate that every question and run in this process uses for that model and key."""
    identity = hashlib.sha256(f"{base_url} {api_key}".encode()).digest()
    with _keys_lock:
        key = _keys.setdefault(identity, _Key())
    with key.lock:
        return key.gates.setdefault(model, Gate(key))
