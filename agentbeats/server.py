"""Serves a role over HTTP: its agent card, and A2A 1.0 and 0.3 over JSON-RPC, with limits on callers."""

import contextlib
import hmac
import socket
import sys
from collections.abc import AsyncIterator
from urllib.parse import urlsplit

import uvicorn
from a2a.server.context import ServerCallContext
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore
from a2a.types import AgentCapabilities, AgentCard, AgentInterface, Task, TaskState
from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.middleware import Middleware
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from agentbeats.executor import Executor, Role
from common import release
from harness.own_site import OwnSite
from settings import Settings, UserError

KEPT_TASKS = 200
_MAX_CONNECTIONS = 256
_UNFINISHED = (TaskState.TASK_STATE_SUBMITTED, TaskState.TASK_STATE_WORKING)


def serve(role: Role, settings: Settings, host: str, port: int, card_url: str | None) -> None:
    """Serve a role on this host and port until interrupted."""
    if card_url and not (card_url.startswith(("http://", "https://")) and urlsplit(card_url).hostname):
        raise UserError("--card-url must be an address that starts with http:// or https://.")
    family, name = (socket.AF_INET6, f"[{host}]") if ":" in host else (socket.AF_INET, host)
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        raise UserError(f"Cannot listen on {name}:{port} ({error}). Change --host or --port.") from None
    url = card_url or f"http://{name}:{port}/"
    callers = "callers with A2A_TOKEN" if settings.a2a_token else "anyone who can reach it (no A2A_TOKEN)"
    print(f"{role.name} is at {url} for {callers}.", file=sys.stderr, flush=True)
    config = uvicorn.Config(
        application(role, settings, url, name),
        log_level="warning",
        limit_concurrency=_MAX_CONNECTIONS,
        timeout_graceful_shutdown=3,
    )
    with listener, contextlib.suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])


def application(role: Role, settings: Settings, url: str, host: str = "127.0.0.1") -> Starlette:
    """Return the web app of a role that listens on `host`, and gives `url` as its address."""
    card = _card(role, url, needs_token=bool(settings.a2a_token))
    handler = DefaultRequestHandler(Executor(role, settings), _RecentTasks(), card)

    @contextlib.asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        yield
        await handler.aclose()

    return Starlette(
        routes=[
            *create_agent_card_routes(card),
            *create_jsonrpc_routes(handler, "/", enable_v0_3_compat=True),
        ],
        middleware=[Middleware(_AuthMiddleware, settings, OwnSite.listening_on(host, [url]))],
        lifespan=lifespan,
        max_body_size=settings.a2a_max_request_mb * 2**20,
    )


def _card(role: Role, url: str, needs_token: bool) -> AgentCard:
    card = AgentCard(
        name=role.name,
        description=role.skill.description,
        version=release(),
        supported_interfaces=[
            AgentInterface(url=url, protocol_binding="JSONRPC", protocol_version=version)
            for version in ("1.0", "0.3")
        ],
        capabilities=AgentCapabilities(streaming=True),
        default_input_modes=role.skill.input_modes,
        default_output_modes=role.skill.output_modes,
        skills=[role.skill],
    )
    if needs_token:
        card.security_schemes["bearer"].http_auth_security_scheme.scheme = "bearer"
        card.security_requirements.add().schemes["bearer"].Clear()
    return card


class _AuthMiddleware:
    """With A2A_TOKEN, demands it for all but the card. Without it, refuses whatever a web page sends."""

    def __init__(self, app: ASGIApp, settings: Settings, site: OwnSite) -> None:
        self._app = app
        self._token = settings.a2a_token
        self._site = site

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = None
        if scope["type"] == "http":
            refusal = self._refusal(scope["method"], Headers(scope=scope))
        await (refusal or self._app)(scope, receive, send)

    def _refusal(self, method: str, headers: Headers) -> PlainTextResponse | None:
        if not self._token:
            return self._refusal_of_web_page(headers)
        if method in ("GET", "HEAD"):
            return None
        scheme, _, given = headers.get("authorization", "").partition(" ")
        known = hmac.compare_digest(given.encode(), self._token.get_secret_value().encode())
        if known and scheme.lower() == "bearer":
            return None
        return PlainTextResponse("Send the server's token.", 401, {"WWW-Authenticate": "Bearer"})

    def _refusal_of_web_page(self, headers: Headers) -> PlainTextResponse | None:
        # A browser gives an Origin with every call, even from a name that was pointed at this machine.
        if "origin" in headers:
            return PlainTextResponse("Calls from a web page need A2A_TOKEN to be set.", 403)
        # On a network, gateways and containers call it by names that it cannot know.
        if not (self._site.on_network or self._site.has_host(headers.get("host", ""))):
            return PlainTextResponse("This server has another name. Give it this one with --card-url.", 403)
        return None


class _RecentTasks(InMemoryTaskStore):
    """Forgets the oldest finished tasks, and a task's progress once it has finished."""

    def __init__(self) -> None:
        super().__init__()
        self._finished: dict[str, ServerCallContext] = {}

    async def save(self, task: Task, context: ServerCallContext) -> None:
        if task.status.state not in _UNFINISHED:
            task.ClearField("history")
            self._finished[task.id] = ServerCallContext(user=context.user, tenant=context.tenant)
        await super().save(task, context)
        while len(self._finished) > KEPT_TASKS:
            oldest = next(iter(self._finished))
            await self.delete(oldest, self._finished.pop(oldest))
