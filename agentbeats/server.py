"""Serves a role over HTTP: its agent card, and A2A 1.0 and 0.3 over JSON-RPC, with limits on callers."""

import contextlib
import hmac
import socket
import sys
from collections.abc import AsyncIterator
from http import HTTPStatus
from urllib.parse import urlsplit

import uvicorn
from a2a.server.context import ServerCallContext
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore
from a2a.types import AgentCapabilities, AgentCard, AgentInterface, Task
from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.middleware import Middleware
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from agentbeats.executor import UNFINISHED_STATES, RoleExecutor, ServedRole
from common import MEGABYTE, release
from harness.own_site import OwnSite
from settings import Settings, UserError

KEPT_TASKS = 200
_MAX_CONNECTIONS = 256
_SHUTDOWN_SECONDS = 3


def serve(role: ServedRole, settings: Settings, host: str, port: int, card_url: str | None) -> None:
    """Serve a role on this host and port until interrupted."""
    if card_url and not _is_web_address(card_url):
        raise UserError("--card-url must be an address that starts with http:// or https://.")
    if ":" in host:
        family = socket.AF_INET6
        name = f"[{host}]"
    else:
        family = socket.AF_INET
        name = host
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
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
    )
    with listener, contextlib.suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])


def application(role: ServedRole, settings: Settings, url: str, host: str = "127.0.0.1") -> Starlette:
    """Return the web app of a role that listens on `host`, and gives `url` as its address."""
    card = _card(role, url, needs_token=bool(settings.a2a_token))
    handler = DefaultRequestHandler(RoleExecutor(role, settings), _RecentTasks(), card)

    @contextlib.asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        yield
        await handler.aclose()

    site = OwnSite.listening_on(host, [url])
    return Starlette(
        routes=[
            *create_agent_card_routes(card),
            *create_jsonrpc_routes(handler, "/", enable_v0_3_compat=True),
        ],
        middleware=[Middleware(_AuthMiddleware, settings, site)],
        lifespan=lifespan,
        max_body_size=settings.a2a_max_request_mb * MEGABYTE,
    )


def _is_web_address(url: str) -> bool:
    return url.startswith(("http://", "https://")) and bool(urlsplit(url).hostname)


def _card(role: ServedRole, url: str, needs_token: bool) -> AgentCard:
    """Return the agent card, from which a caller learns what the role does and how to reach it."""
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
        requirement = card.security_requirements.add()
        requirement.schemes["bearer"].Clear()  # this is how protobuf makes an entry with no scopes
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
        if refusal:
            await refusal(scope, receive, send)
        else:
            await self._app(scope, receive, send)

    def _refusal(self, method: str, headers: Headers) -> PlainTextResponse | None:
        """Return the response that turns a request away, or None if it may pass."""
        if not self._token:
            return self._refusal_of_web_page(headers)
        if method in ("GET", "HEAD"):
            return None
        scheme, _, token = headers.get("authorization", "").partition(" ")
        is_ours = hmac.compare_digest(token.encode(), self._token.get_secret_value().encode())
        if is_ours and scheme.lower() == "bearer":
            return None
        challenge = {"WWW-Authenticate": "Bearer"}
        return PlainTextResponse("Send the server's token.", HTTPStatus.UNAUTHORIZED, challenge)

    def _refusal_of_web_page(self, headers: Headers) -> PlainTextResponse | None:
        # A browser gives an Origin with every call, even from a name that was pointed at this machine.
        if "origin" in headers:
            return PlainTextResponse("Calls from a web page need A2A_TOKEN to be set.", HTTPStatus.FORBIDDEN)
        # On a network, gateways and containers call it by names that it cannot know.
        if not (self._site.on_network or self._site.has_host(headers.get("host", ""))):
            advice = "This server has another name. Give it this one with --card-url."
            return PlainTextResponse(advice, HTTPStatus.FORBIDDEN)
        return None


class _RecentTasks(InMemoryTaskStore):
    """Forgets the oldest finished tasks, and a task's progress once it has finished."""

    def __init__(self) -> None:
        super().__init__()
        self._finished: dict[str, ServerCallContext] = {}

    async def save(self, task: Task, context: ServerCallContext) -> None:
        if task.status.state not in UNFINISHED_STATES:
            task.ClearField("history")
            self._finished[task.id] = ServerCallContext(user=context.user, tenant=context.tenant)
        await super().save(task, context)
        while len(self._finished) > KEPT_TASKS:
            oldest_id = next(iter(self._finished))
            its_context = self._finished.pop(oldest_id)
            await self.delete(oldest_id, its_context)
