import contextlib
import os

import pytest

from tests.machine.networks import Campus, Socks


@pytest.fixture(autouse=True)
def plain_network(monkeypatch):
    for name in list(os.environ):
        if name.upper().endswith(("_PROXY", "_CA_BUNDLE")):
            monkeypatch.delenv(name)


@pytest.fixture
def campus(tmp_path):
    return Campus(tmp_path)


@pytest.fixture
def socks():
    with contextlib.closing(Socks()) as proxy:
        yield proxy
