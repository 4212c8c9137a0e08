"""The tools of MCP servers, from the usual `mcpServers` JSON file. A server starts once, on first use."""

import atexit
import base64
import contextlib
import functools
import io
import json
import keyword
import os
import re
import sys
import tempfile
import threading
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

import anyio
import httpx
from anyio.from_thread import BlockingPortal, start_blocking_portal
from mcp import ClientSession, McpError, StdioServerParameters, stdio_client, types
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from pydantic import BaseModel, ConfigDict, ValidationError
from smolagents import AUTHORIZED_TYPES, Tool

from machine.network import tls_context
from settings import Settings, UserError, export_dotenv
from tools.support.context import ToolError
from tools.support.mcp_secrets import hide_written_secrets

START_SECONDS = 60
_VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)(?::-([^}]{0,2000}))?\}")
_starting = threading.Lock()


class ServerEntry(BaseModel):
    """One server in the file: a `command` to start, or a `url` to call."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    command: str = ""
    args: list[str] = []
    env: dict[str, str] = {}
    cwd: str | None = None
    url: str = ""
    headers: dict[str, str] = {}
    type: str = ""
    disabled: bool = False


def read_config(path: Path) -> dict[str, ServerEntry]:
    """Return the servers that are not disabled, by name. `${VARIABLE}` is left as it is written."""
    shape = '{"mcpServers": {"name": {"command": "...", "args": []}}}'
    try:
        listed = json.loads(path.read_bytes())["mcpServers"].items()
    except OSError as error:
        raise UserError(f"MCP_CONFIG names {path}, which cannot be read ({error.strerror}).") from None
    except ValueError as error:
        raise UserError(f"{path} is not valid JSON: {error}.") from None
    except (KeyError, TypeError, AttributeError):
        raise UserError(f"{path} has no mcpServers. Write it as {shape}.") from None
    servers = {}
    for name, entry in listed:
        with contextlib.suppress(ValidationError):
            servers[name] = ServerEntry.model_validate(entry)
        if name not in servers or not (servers[name].command or servers[name].url):
            raise UserError(f"In {path}, the server {name} needs a command or a url, as in {shape}.")
    return {name: entry for name, entry in servers.items() if not entry.disabled}


def mcp_tools(path: Path, taken: set[str]) -> list[Tool]:
    """Return every server's tools. One whose name is taken gets its server's name in front."""
    tools, taken = [], set(taken)
    for server_name, entry in read_config(path).items():
        with _starting:
            server = _server(server_name, entry.model_dump_json())
        for listed in server.tools:
            name = _identifier(listed.name)
            name = _identifier(f"{server_name}_{name}") if name in taken else name
            taken.add(name)
            tools.append(McpTool(name, listed, server))
    return tools


class Server:
    """A connection to one server, for use from any thread. After a crash, the next call connects again."""

    def __init__(self, name: str, entry: ServerEntry) -> None:
        self._name, self._entry, self._lock = name, entry, threading.Lock()
        self._cleanup = contextlib.ExitStack()
        self._connection: tuple[BlockingPortal, ClientSession] | None = None
        self.tools: list[types.Tool] = []
        atexit.register(self.close)
        self._connect()

    def call(self, name: str, arguments: dict[str, Any]) -> types.CallToolResult:
        portal, session = self._connect()
        try:
            result: types.CallToolResult = portal.call(session.call_tool, name, arguments)
        except Exception as error:
            if not isinstance(error, McpError) or error.error.code in (types.CONNECTION_CLOSED, 32600):
                self.close()  # 32600 is the SDK's code for a session that the server has forgotten
            raise ToolError(f"The MCP server {self._name} failed: {_cause(error)}") from None
        return result

    def close(self) -> None:
        with self._lock, contextlib.suppress(Exception):
            self._connection = None
            self._cleanup.close()

    def _connect(self) -> tuple[BlockingPortal, ClientSession]:
        with self._lock:
            if not self._connection:
                log = self._cleanup.enter_context(tempfile.TemporaryFile("w+", errors="replace"))  # noqa: SIM115
                portal = self._cleanup.enter_context(start_blocking_portal())
                try:
                    session = self._cleanup.enter_context(portal.wrap_async_context_manager(self._open(log)))
                except Exception as error:
                    log.seek(0)
                    said = f"{_cause(error)}\n{log.read()[-500:]}".strip()
                    self._cleanup.close()
                    problem = f"The MCP server {self._name} did not start. Check it in MCP_CONFIG: {said}"
                    raise UserError(Settings().redact(problem)) from None
                self._connection = portal, session
            return self._connection

    @contextlib.asynccontextmanager
    async def _open(self, log: Any) -> AsyncIterator[ClientSession]:
        entry = self._entry
        async with contextlib.AsyncExitStack() as stack:
            transport: Any
            if entry.command:  # this Python's folder comes first, so that `python` finds what is installed
                env = {"PATH": os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])}
                program = StdioServerParameters(
                    command=entry.command, args=entry.args, env=env | entry.env, cwd=entry.cwd
                )
                transport = stdio_client(program, log)
            elif entry.type == "sse" or entry.url.endswith("/sse"):
                transport = sse_client(entry.url, entry.headers, httpx_client_factory=_http_client)
            else:
                http = _http_client(entry.headers, httpx.Timeout(30, read=None))
                transport = streamable_http_client(
                    entry.url, http_client=await stack.enter_async_context(http)
                )
            reader, writer, *_ = await stack.enter_async_context(transport)
            session = await stack.enter_async_context(ClientSession(reader, writer))
            with anyio.fail_after(START_SECONDS):
                await session.initialize()
                self.tools = list((page := await session.list_tools()).tools)
                while page.nextCursor:
                    page = await session.list_tools(
                        params=types.PaginatedRequestParams(cursor=page.nextCursor)
                    )
                    self.tools += page.tools
            yield session


def _http_client(
    headers: dict[str, str] | None = None,
    timeout: httpx.Timeout | None = None,
    auth: httpx.Auth | None = None,
) -> httpx.AsyncClient:
    """Return a client that also trusts the system's certificates, which httpx by itself does not."""
    return httpx.AsyncClient(
        headers=headers, timeout=timeout, auth=auth, follow_redirects=True, verify=tls_context()
    )


@functools.cache
def _server(name: str, entry_json: str) -> Server:
    """Start a server, with each `${VARIABLE}` in its entry filled in from the environment or `.env`."""

    def value(match: re.Match[str]) -> str:
        if (found := os.environ.get(match[1], match[2])) is None:
            raise UserError(f"The MCP server {name} needs the variable {match[1]}. Set it in .env.")
        return json.dumps(found)[1:-1]

    export_dotenv()
    entry = ServerEntry.model_validate_json(_VARIABLE.sub(value, entry_json))
    hide_written_secrets(entry.model_dump())
    return Server(name, entry)


class McpTool(Tool):
    """One tool of a server. It returns structured content as data, an image as a PIL image, or else text."""

    skip_forward_signature_validation = True

    def __init__(self, name: str, listed: types.Tool, server: Server) -> None:
        super().__init__()
        self.name, self.description = name, listed.description or listed.name
        self._listed, self._server, self.inputs = listed, server, {}
        required = listed.inputSchema.get("required", ())
        returned = (listed.outputSchema or {}).get("properties", {})
        whole = returned["result"] if returned.keys() == {"result"} else listed.outputSchema
        self.output_type = _json_type(whole)
        self.description += (
            f" It has the keys: {', '.join(returned)}." if returned.keys() - {"result"} else ""
        )
        properties = _inline(listed.inputSchema.get("properties", {}), listed.inputSchema).items()
        for key, schema in sorted(properties, key=lambda item: item[0] not in required):
            schema = schema if isinstance(schema, dict) else {}
            optional = {} if key in required else {"nullable": True}
            self.inputs[key] = {"description": "", **schema, "type": _json_type(schema), **optional}

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        if len(args) > len(self.inputs):
            raise ToolError(f"{self.name} takes only: {', '.join(self.inputs)}.")
        result = self._server.call(self._listed.name, dict(zip(self.inputs, args, strict=False)) | kwargs)
        parts = [_content(block) for block in result.content]
        if result.isError:
            raise ToolError(" ".join(map(str, parts)))
        if (data := result.structuredContent) is not None:
            return data["result"] if data.keys() == {"result"} else data  # servers wrap a plain value so
        if all(isinstance(part, str) for part in parts):
            return "\n".join(parts)
        return parts[0] if len(parts) == 1 else parts


def _json_type(schema: Any) -> str:
    kind = schema.get("type") if isinstance(schema, dict) else None
    return str(kind) if kind in AUTHORIZED_TYPES else "any"


def _inline(part: Any, schema: dict[str, Any], depth: int = 0) -> Any:
    """Return part of a JSON schema with each `$ref` replaced by its definition, a few levels deep."""
    if isinstance(part, list):
        return [_inline(item, schema, depth) for item in part]
    if not isinstance(part, dict):
        return part
    if "$ref" in part and depth < 3:
        return _inline(
            schema.get("$defs", {}).get(str(part["$ref"]).rpartition("/")[2], {}), schema, depth + 1
        )
    return {key: _inline(value, schema, depth) for key, value in part.items()}


def _content(block: Any) -> Any:
    if block.type == "image":
        from PIL import Image

        return Image.open(io.BytesIO(base64.b64decode(block.data)))
    block = getattr(block, "resource", block)
    if data := getattr(block, "data", None) or getattr(block, "blob", None):
        return base64.b64decode(data)
    return block.text if hasattr(block, "text") else str(block.uri)


def _identifier(name: str) -> str:
    name = re.sub(r"\W", "_", name)
    return name if name.isidentifier() and not keyword.iskeyword(name) else f"tool_{name}"


def _cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return f"{type(error).__name__}: {error}".removesuffix(": ")
