import pytest

from agent.models import pacer
from agent.runtime.limits import Limits


@pytest.fixture
def waits(monkeypatch):
    """Waiting takes no time: the pacer's clock is moved on instead."""

    class Clock(list):
        def monotonic(self):
            return real() + sum(self)

    real, clock = pacer.time.monotonic, Clock()
    monkeypatch.setattr(pacer, "time", clock)
    monkeypatch.setattr(Limits, "wait", lambda self, seconds: clock.append(seconds))
    return clock
