import contextlib
import socket
import subprocess
import threading

import pytest
import requests
import uvicorn

from agentbeats.green import Green
from agentbeats.purple import Purple
from agentbeats.server import application
from harness.solvers import open_agent
from settings import Settings
from tests.agentbeats.wire import CARD, until
from tests.command import COMMAND, free_port


@pytest.fixture
def host():
    """`host(role, settings)` serves a role in this process, and gives its address."""
    with contextlib.ExitStack() as stack:

        def start(role, settings):
            listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
            url = f"http://127.0.0.1:{listener.getsockname()[1]}/"
            config = uvicorn.Config(
                application(role, settings, url), log_config=None, timeout_graceful_shutdown=1
            )
            server = uvicorn.Server(config)
            thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
            thread.start()
            stack.callback(thread.join)
            stack.callback(setattr, server, "should_exit", True)
            return url

        yield start


@pytest.fixture
def purple(host):
    with contextlib.ExitStack() as stack:

        def start(settings=None, **changes):
            settings = (settings or Settings(solver="arithmetic")).but(**changes)
            return host(Purple(stack.enter_context(open_agent(settings)), settings), settings)

        yield start


@pytest.fixture
def green(host):
    return lambda **settings: host(Green(Settings(**settings)), Settings(**settings))


@pytest.fixture
def processes():
    """The addresses of green, and of purple with the arithmetic solver, each started by the real command."""
    command, started = [*COMMAND, "serve"], {}

    def is_up(url):
        assert started[url].poll() is None
        with contextlib.suppress(requests.ConnectionError):
            return requests.get(url + CARD, timeout=60).ok
        return False

    try:
        for role in (["green"], ["purple", "--solver", "arithmetic"]):
            port = free_port()
            started[f"http://127.0.0.1:{port}/"] = subprocess.Popen([*command, *role, "--port", str(port)])
        until(lambda: all(map(is_up, started)))
        yield list(started)
    finally:
        for process in started.values():
            process.terminate()
        for process in started.values():
            process.wait(60)
