import os
import threading
from collections import OrderedDict

import pytest
from ddgs.engines import ENGINES

from tests.fakes.server import Reply
from tools.web import arxiv, engines, http_client, search, wayback, wikimedia, wikipedia, youtube

SERVICES = {
    engines: "TAVILY SERPER BRAVE",
    wikipedia: "WIKIPEDIA",
    wayback: "WAYBACK AVAILABILITY",
    arxiv: "ARXIV",
    youtube: "OEMBED",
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
    monkeypatch.setattr(engines, "INTERVAL_SECONDS", dict.fromkeys(engines.INTERVAL_SECONDS, 0))
    monkeypatch.setattr(arxiv, "INTERVAL_SECONDS", 0)
    monkeypatch.setattr(wayback, "INDEX_INTERVAL_SECONDS", 0)
    monkeypatch.setattr(wikimedia, "allowances", wikimedia.Allowances())
    monkeypatch.setattr(http_client, "RETRY", http_client.RETRY.new(backoff_factor=0))
    monkeypatch.setattr(search, "SECOND_ROUND_SECONDS", 0)
    monkeypatch.setattr(search, "_cache", OrderedDict())
    monkeypatch.setattr(search, "_resting_until", {})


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
