import faulthandler
import functools
import ipaddress
import os
import socket
import threading
import zlib
from pathlib import Path

import pytest
from ddgs.engines import ENGINES
from hypothesis import settings as hypothesis_settings

from agent.sandbox import Sandbox
from common import import_smolagents
from settings import _ALIASES, Settings
from tests.fakes.course import FakeCourse
from tests.fakes.media_models import FakeMediaModels
from tests.fakes.model import FakeModel
from tests.fakes.server import Server
from tests.platforms import WINE
from tools import ToolContext
from tools.support import registry

import_smolagents()
hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")
if WINE:
    import _winapi

    vars(_winapi).pop("CopyFile2", None)  # Wine 8 crashes in it, and shutil does without

_LONGEST_ID = 80
_QUICK_FILES = [
    "test_gaia_client.py",
    "test_public.py",
    "test_settings.py",
    "test_wait.py",
    "agent/test_agent.py",
    "agent/test_own_loop.py",
    "agent/test_pictures.py",
    "agent/test_step_limit.py",
    "agent/models/test_declared_tools.py",
    "agent/models/test_keys.py",
    "agent/sandbox/test_sandbox.py",
    "agent/skills/test_format.py",
    "guides/test_builder.py",
    "harness/test_replay.py",
    "harness/test_stats.py",
    "harness/test_task_record.py",
    "harness/test_upgrade.py",
    "tools/test_calculator.py",
    "tools/test_function_tool.py",
    "tools/test_paging.py",
    "tools/web/test_guard.py",
    "tools/web/test_search.py",
]
"""What `-m quick` runs: the loop, and a fast sample of what it stands on. Keep it under a minute."""


def pytest_addoption(parser):
    parser.addoption("--rewrite-guides", action="store_true", help="write the real output into docs/guides")


def _is_quick(path):
    return any(path == Path(__file__).parent / name for name in _QUICK_FILES)


def pytest_ignore_collect(collection_path, config):
    """Under `-m quick`, do not even import the other test files, as that is slow."""
    if config.option.markexpr == "quick" and collection_path.is_file() and not _is_quick(collection_path):
        return True
    return None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Mark the quick tests, before `-m` chooses among them."""
    for item in items:
        if _is_quick(item.path) and not item.get_closest_marker("heavy"):
            item.add_marker("quick")


def pytest_make_parametrize_id(val, argname):
    """Name a long parameter by its hash. A test's id goes into a variable, which Windows limits in length."""
    if isinstance(val, str | bytes) and len(val) > _LONGEST_ID:
        return f"{argname}-{zlib.crc32(ascii(val).encode()):08x}"
    return None


def _restore_environment(before):
    for name in os.environ.keys() - before.keys():
        del os.environ[name]


@pytest.fixture(autouse=True)
def offline(request, monkeypatch, tmp_path, tmp_path_factory):
    """No test sees the developer's settings, and only heavy tests reach beyond loopback."""
    request.addfinalizer(functools.partial(_restore_environment, dict(os.environ)))  # .env can be exported
    for name in {*Settings.variables(), *_ALIASES.values()} - {"HF_ENDPOINT"}:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("GRADIO_ANALYTICS_ENABLED", "False")
    monkeypatch.setenv("DETECT_LOCAL_SERVERS", "false")
    monkeypatch.chdir(tmp_path)
    if request.node.get_closest_marker("heavy"):
        faulthandler.cancel_dump_traceback_later()  # a download can outlast pyproject.toml's time limit
        return
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "cache"))
    # ddgs has a resolver of its own, so it is left one engine, at an address that cannot be requested.
    monkeypatch.setenv("SEARCH_BACKENDS", "searxng")
    monkeypatch.setattr(ENGINES["text"]["duckduckgo"], "search_url", "")
    monkeypatch.setitem(ENGINES, "text", {"duckduckgo": ENGINES["text"]["duckduckgo"]})
    monkeypatch.setattr("tools.web.engines.TAVILY", "")  # it needs no key, so default settings would ask it
    resolve = socket.getaddrinfo

    def loopback_only(host, *args, **kwargs):
        try:
            local = host in (None, "localhost") or ipaddress.ip_address(host).is_loopback
        except ValueError:
            local = False
        if not local:
            raise socket.gaierror(socket.EAI_NONAME, f"tests stay on loopback, not {host}")
        return resolve(host, *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)


@pytest.fixture
def own_registry(monkeypatch):
    """What a test marks with our `@tool` is forgotten afterwards."""
    import tools.builtin  # noqa: F401

    monkeypatch.setattr(registry, "REGISTERED", dict(registry.REGISTERED))


@pytest.fixture
def serve():
    """`serve(handler)` starts a loopback server for this test. See `tests.fakes.server`."""
    servers = []

    def start(handler):
        servers.append(Server(handler))
        return servers[-1]

    yield start
    for server in servers:
        server.close()


@pytest.fixture
def make_context(tmp_path, request):
    """`make_context(**settings)` gives a ToolContext with real confined parsers.

    Its events are in `context.note.events`, and `context.models` is a FakeMediaModels.
    """

    def make(question="", graded=False, page_chars=20_000, **settings):
        workspace = (tmp_path / "workspace").resolve()
        workspace.mkdir(exist_ok=True)
        chosen, cancelled = Settings(**settings), threading.Event()
        sandbox = Sandbox(workspace, chosen)

        def note(kind, **data):
            note.events.append({"type": kind, **data})

        note.events = []
        context = ToolContext(
            chosen,
            workspace,
            sandbox.call,
            note,
            FakeMediaModels(),
            question,
            graded,
            lambda: page_chars,
            cancelled,
        )
        context.cleanup.callback(sandbox.close)
        request.addfinalizer(context.cleanup.close)
        return context

    return make


@pytest.fixture
def context(make_context):
    return make_context()


@pytest.fixture
def sample_files():
    """A folder of other projects' files with a manifest.json, named by GAIA_TEST_FILES."""
    if not os.environ.get("GAIA_TEST_FILES"):
        pytest.skip("GAIA_TEST_FILES is not set")
    return Path(os.environ["GAIA_TEST_FILES"])


@pytest.fixture
def model(serve):
    """`model(*script)` starts a FakeModel."""
    return lambda *script, **options: FakeModel(serve, *script, **options)


@pytest.fixture
def solve():
    """`solve(settings, question)` gives the agent's Result. Its trace is added to `solve.events`."""
    from agent import GaiaAgent
    from agent.task import Question

    def run(settings, question="What is it?", *attachments, **options):
        agent = settings if isinstance(settings, GaiaAgent) else GaiaAgent(settings)
        return agent.solve(Question(question, attachments), on_event=run.events.append, **options)

    run.events = []
    run.of = lambda kind: [event for event in run.events if event["type"] == kind]
    return run


@pytest.fixture
def course(serve, monkeypatch):
    """`course(count, files)` starts a FakeCourse, and points the environment at it."""
    monkeypatch.setattr("gaia_client._BACKOFF_SECONDS", 0)

    def start(*args, **options):
        fake = FakeCourse(serve, *args, **options)
        for name, value in fake.environment().items():
            monkeypatch.setenv(name, value)
        return fake

    return start
