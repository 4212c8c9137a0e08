import time

import pytest

from agent.models import gate, pacer
from agent.runtime.limits import Limits


def use_clock(monkeypatch, clock, wait):
    """Give the pacers and gates another clock, and keep those that have seen it from later tests."""
    monkeypatch.setattr(pacer, "time", clock)
    monkeypatch.setattr(pacer, "_pacers", {})
    monkeypatch.setattr(gate, "time", clock)
    monkeypatch.setattr(gate, "_keys", {})
    monkeypatch.setattr(Limits, "wait", lambda self, seconds, until=None: wait(seconds, until))


@pytest.fixture
def waits(monkeypatch):
    """Waiting takes no time: the clock of the pacers and gates is moved on instead."""

    class Clock(list):
        def monotonic(self):
            return time.monotonic() + sum(self)

    clock = Clock()
    use_clock(monkeypatch, clock, lambda seconds, until: clock.append(seconds))
    return clock
