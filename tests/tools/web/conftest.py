import os
import threading
from collections import OrderedDict

import pytest
from ddgs.engines import ENGINES

from tests.fakes.server import Reply
from tools.web import _arxiv, _engines, _http, _search, _wayback, _wikipedia, _youtube

SERVICES = {
    _engines: "TAVILY SERPER BRAVE",
    _wikipedia: "WIKIPEDIA",
    _wayback: "WAYBACK AVAILABILITY",
    _arxiv: "ARXIV",
    _youtube: "OEMBED",
}


@pytest.fixture(autouse=True)
def no_real_service(monkeypatch, serve):
    """Every service address leads to a fake that refuses, nothing waits, and no state is left over."""
    closed = serve(lambda request: Reply("no fake was set up", 501)).url
    monkeypatch.setattr(ENGINES["text"]["duckduckgo"], "search_url", closed)
    for module, names in SERVICES.items():
        for name in names.split():
            monkeypatch.setattr(module, name, closed)
    for name in list(os.environ):
        if name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setattr(_engines, "INTERVAL_SECONDS", dict.fromkeys(_engines.INTERVAL_SECONDS, 0))
    monkeypatch.setattr(_arxiv, "INTERVAL_SECONDS", 0)
    monkeypatch.setattr(_http, "RETRY_SECONDS", (0, 0))
    monkeypatch.setattr(_search, "SECOND_ROUND_SECONDS", 0)
    monkeypatch.setattr(_search, "_cache", OrderedDict())
    monkeypatch.setattr(_search, "_resting_until", {})


@pytest.fixture
def visitor(make_context):
    """`visitor(*servers, **settings)` gives a context that may reach those fakes and nothing else."""
    return lambda *servers, **settings: make_context(
        allowed_private_hosts=tuple(server.host for server in servers), **settings
    )


@pytest.fixture
def drip():
    """`drip()` is a body that gives one byte at a time until the test ends."""
    ended = threading.Event()

    def body():
        while not ended.wait(0.02):
            yield b" "

    yield body
    ended.set()
