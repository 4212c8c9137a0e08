"""`common.wait`, the one cancellable wait."""

import queue
import threading
from concurrent.futures import Future

import pytest

from common import wait

FOREVER = 10**6


def awaited(kind):
    """Return something to wait for, and a function that makes it happen."""
    if kind == "event":
        event = threading.Event()
        return event, event.set
    if kind == "future":
        future = Future()
        return future, lambda: future.set_exception(ValueError())
    if kind == "queue":
        items = queue.Queue()
        return items, lambda: items.put("oak")
    items = []
    return lambda: items, lambda: items.append("oak")


def cancel():
    raise InterruptedError


@pytest.mark.parametrize("kind", ["event", "future", "queue", "function"])
def test_it_says_whether_the_thing_happened_and_can_be_cancelled(kind):
    until, make_it_happen = awaited(kind)
    assert wait(until, seconds=0.01) is False
    with pytest.raises(InterruptedError):
        wait(until, check=cancel)
    assert wait(until, check=make_it_happen, interval=0) is True
    assert wait(until, seconds=0, check=cancel) is True


@pytest.mark.parametrize("kind", ["event", "future", "queue"])
def test_it_wakes_without_waiting_for_the_next_check(kind):
    until, make_it_happen = awaited(kind)
    assert wait(until, check=threading.Timer(0.01, make_it_happen).start, interval=FOREVER)


def test_a_sleep_is_checked_again_and_again():
    checks = iter([lambda: None, lambda: None, cancel])
    with pytest.raises(InterruptedError):
        wait(check=lambda: next(checks)(), interval=0.001)
    assert wait(seconds=0.01, interval=FOREVER) is False
