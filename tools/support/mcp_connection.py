"""Connections to MCP servers. A server starts once, on first use, and all questions share it."""

import atexit
import contextlib
import functools
import os
import sys
import tempfile
import threading
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import anyio
import httpx
from anyio.from_thread import BlockingPortal, start_blocking_portal
from mcp import ClientSession, McpError, StdioServerParameters, stdio_client, types
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from machine.network import tls_context
from settings import Settings, UserError
from tools.support.context import ToolError
from tools.support.mcp_secrets import hide_written_secrets
from tools.support.mcp_servers import ServerEntry, fill_in_variables

START_SECONDS = 60
_CONNECT_SECONDS = 30
_LOG_TAIL_CHARS = 500
_SESSION_FORGOTTEN = 32600  # the SDK's code for a session that the server no longer knows
_starting = threading.Lock()


@dataclass(frozen=True)
class _McpSession:
    """The SDK's async session, and the portal through which any thread can call it."""

    portal: BlockingPortal
    client: ClientSession


class McpServer:
    """A connection to one server, for use from any thread. After a crash, the next call connects again."""

    def __init__(self, name: str, entry: ServerEntry) -> None:
        self._name = name
        self._entry = entry
        self._lock = threading.Lock()
        self._cleanup = contextlib.ExitStack()
        self._session: _McpSession | None = None
        self.tools: list[types.Tool] = []
        atexit.register(self.close)
        self._connect()

    def call(self, name: str, arguments: dict[str, Any]) -> types.CallToolResult:
        """Call one of the server's tools. Raise ToolError if the server itself fails."""
        session = self._connect()
        try:
            result: types.CallToolResult = session.portal.call(session.client.call_tool, name, arguments)
        except Exception as error:
            if _ends_the_session(error):
                self.close()
            raise ToolError(f"The MCP server {self._name} failed: {_describe_error(error)}") from None
        return result

    def close(self) -> None:
        with self._lock, contextlib.suppress(Exception):
            self._session = None
            self._cleanup.close()

    def _connect(self) -> _McpSession:
        with self._lock:
            if self._session is None:
                self._session = self._start()
            return self._session

    def _start(self) -> _McpSession:
        log = self._cleanup.enter_context(tempfile.TemporaryFile("w+", errors="replace"))  # noqa: SIM115
        portal = self._cleanup.enter_context(start_blocking_portal())
        try:
            client = self._cleanup.enter_context(portal.wrap_async_context_manager(self._open(log)))
        except Exception as error:
            log.seek(0)
            log_tail = log.read()[-_LOG_TAIL_CHARS:]
            details = f"{_describe_error(error)}\n{log_tail}".strip()
            self._cleanup.close()
            problem = f"The MCP server {self._name} did not start. Check it in MCP_CONFIG: {details}"
            raise UserError(Settings().redact(problem)) from None
        return _McpSession(portal, client)

    @contextlib.asynccontextmanager
    async def _open(self, log: Any) -> AsyncIterator[ClientSession]:
        async with contextlib.AsyncExitStack() as stack:
            transport = await _transport(self._entry, log, stack)
            reader, writer, *_ = await stack.enter_async_context(transport)
            client = await stack.enter_async_context(ClientSession(reader, writer))
            with anyio.fail_after(START_SECONDS):
                await client.initialize()
                self.tools = await _list_tools(client)
            yield client


def shared_server(name: str, entry: ServerEntry) -> McpServer:
    """Return the process's connection to a server, which is started first if need be."""
    with _starting:
        return _start_once(name, entry.model_dump_json())


@functools.cache
def _start_once(name: str, entry_json: str) -> McpServer:
    entry = fill_in_variables(name, entry_json)
    hide_written_secrets(entry.model_dump())
    return McpServer(name, entry)


async def _transport(entry: ServerEntry, log: Any, stack: contextlib.AsyncExitStack) -> Any:
    """Return the way to the server: a child process that writes its errors to `log`, SSE, or HTTP."""
    if entry.command:
        return stdio_client(_program(entry), log)
    if entry.type == "sse" or entry.url.endswith("/sse"):
        return sse_client(entry.url, entry.headers, httpx_client_factory=_http_client)
    http = _http_client(entry.headers, httpx.Timeout(_CONNECT_SECONDS, read=None))
    await stack.enter_async_context(http)
    return streamable_http_client(entry.url, http_client=http)


def _program(entry: ServerEntry) -> StdioServerParameters:
    # This Python's folder comes first, so that `python` finds what is installed.
    folders = [str(Path(sys.executable).parent), *os.get_exec_path()]
    environment = {"PATH": os.pathsep.join(folders)} | entry.env
    return StdioServerParameters(command=entry.command, args=entry.args, env=environment, cwd=entry.cwd)


def _http_client(
    headers: dict[str, str] | None = None,
    timeout: httpx.Timeout | None = None,
    auth: httpx.Auth | None = None,
) -> httpx.AsyncClient:
    """Return a client that also trusts the system's certificates, which httpx by itself does not."""
    return httpx.AsyncClient(
        headers=headers, timeout=timeout, auth=auth, follow_redirects=True, verify=tls_context()
    )


async def _list_tools(client: ClientSession) -> list[types.Tool]:
    page = await client.list_tools()
    tools = list(page.tools)
    while page.nextCursor:
        page = await client.list_tools(params=types.PaginatedRequestParams(cursor=page.nextCursor))
        tools += page.tools
    return tools


def _ends_the_session(error: Exception) -> bool:
    if isinstance(error, McpError):
        return error.error.code in (types.CONNECTION_CLOSED, _SESSION_FORGOTTEN)
    return True


def _describe_error(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return f"{type(error).__name__}: {error}".removesuffix(": ")
