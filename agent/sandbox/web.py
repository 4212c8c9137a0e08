"""In the worker: makes Python's HTTP libraries send their requests to the parent, which has the network.

http.client (so urllib and pandas), urllib3 (so requests) and httpx each get a stand-in for their connection.
They still build each request, follow redirects and keep cookies themselves.
"""

import contextlib
import functools
import io
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from agent.sandbox.startup.sandbox_hooks import after_import
from tools.support.context import ToolError

REQUEST = "http.request"
"""The name under which the parent is called. No tool can have it."""
_HTTPS_PORT = 443

Send = Callable[..., dict[str, Any]]
"""`send(method, url, headers, body, timeout)` returns a reply with a `status`, a `reason` and `headers`."""


def route_http_through(ask_parent: Send) -> None:
    """Have the HTTP libraries call this in place of connecting. Its reply names the body's `file`."""
    send = functools.partial(_send, ask_parent, Path.cwd())
    for name in ("http.client", "urllib3.connection"):
        after_import(name, functools.partial(_replace_connect, send))
    for name in ("httpx", "httpx2"):
        after_import(name, functools.partial(_replace_transports, send))


def _send(ask_parent: Send, workspace: Path, *request: Any) -> dict[str, Any]:
    """Return the parent's reply, with its `body` as an open file that is not among the code's own."""
    try:
        reply = ask_parent(*request)
    except ToolError as error:
        if "did not answer in time" in str(error):
            raise TimeoutError(str(error)) from None
        raise ConnectionError(str(error)) from None
    path = workspace / reply["file"]
    body = tempfile.TemporaryFile()  # noqa: SIM115  # a copy, since Windows cannot delete an open file
    with path.open("rb") as saved:
        shutil.copyfileobj(saved, body)
    with contextlib.suppress(PermissionError):  # a virus scanner may have it open
        path.unlink()
    body.seek(0)
    return reply | {"body": body}


class _Socket:
    """Collects the request that http.client writes, and gives it the parent's reply to read."""

    def __init__(self, send: Send, origin: str, timeout: Any) -> None:
        self._send = send
        self._origin = origin
        self._timeout = timeout
        self._written = bytearray()

    def sendall(self, data: bytes) -> None:
        self._written += data

    def settimeout(self, timeout: Any) -> None:
        self._timeout = timeout

    def close(self) -> None:
        """Do nothing: the reply stays readable, as it does after a real socket is closed."""

    def makefile(self, *_: Any) -> io.BufferedReader:
        """Send the request that has been written, and return its reply as a server would have sent it."""
        head, _blank_line, body = bytes(self._written).partition(b"\r\n\r\n")
        request_line, *header_lines = head.decode("latin-1").split("\r\n")
        method, url, _version = request_line.split(" ")
        if url.startswith("/"):
            url = self._origin + url
        headers = [_split_header(line) for line in header_lines]
        if any(name.lower() == "transfer-encoding" for name, _value in headers):
            body = _join_chunks(body)
        timeout = self._timeout if isinstance(self._timeout, int | float) else None
        reply = self._send(method, url, headers, body, timeout)
        return io.BufferedReader(_ReplyStream(_reply_head(reply), reply["body"]))


class _ReplyStream(io.RawIOBase):
    """Reads a reply's head from memory, and then its body from a file."""

    def __init__(self, head: bytes, body: io.BufferedReader) -> None:
        self._head = io.BytesIO(head)
        self._body = body

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._head.readinto(buffer) or self._body.readinto(buffer)

    def close(self) -> None:
        self._body.close()
        super().close()


def _split_header(line: str) -> list[str]:
    return [part.strip() for part in line.split(":", maxsplit=1)]


def _join_chunks(chunked_body: bytes) -> bytes:
    """Undo HTTP's chunked encoding: a line with a size in hexadecimal, and a line of that many bytes."""
    stream = io.BytesIO(chunked_body)
    chunks: list[bytes] = []
    while True:
        size_line = stream.readline().strip()
        size = int(size_line or b"0", base=16)
        if size == 0:
            return b"".join(chunks)
        chunks.append(stream.read(size))
        stream.readline()


def _reply_head(reply: dict[str, Any]) -> bytes:
    lines = [f"HTTP/1.1 {reply['status']} {reply['reason']}"]
    for name, value in reply["headers"]:
        lines.append(f"{name}: {value}")
    lines.append("Connection: close")
    head = "\r\n".join(lines) + "\r\n\r\n"
    return head.encode("latin-1", "replace")


def _origin_of(connection: Any) -> str:
    """Return the start of the URLs that an HTTPConnection or HTTPSConnection is for."""
    scheme = "https" if connection.default_port == _HTTPS_PORT else "http"
    host = connection.host
    if ":" in host:  # an IPv6 address
        host = f"[{host}]"
    if connection.port == connection.default_port:
        return f"{scheme}://{host}"
    return f"{scheme}://{host}:{connection.port}"


def _replace_connect(send: Send, module: Any) -> None:
    def connect(connection: Any) -> None:
        connection.sock = _Socket(send, _origin_of(connection), connection.timeout)
        connection.is_verified = True  # the parent checks the certificate

    module.HTTPConnection.connect = connect
    module.HTTPSConnection.connect = connect


def _replace_transports(send: Send, httpx: Any) -> None:
    def handle(_transport: Any, request: Any) -> Any:
        url = str(request.url)
        timeout = request.extensions.get("timeout", {}).get("read")
        try:
            reply = send(request.method, url, request.headers.multi_items(), request.read(), timeout)
        except TimeoutError as error:
            raise httpx.ReadTimeout(str(error)) from None
        except OSError as error:
            raise httpx.ConnectError(str(error)) from None
        with reply["body"] as body:
            headers = [(name, value.encode("latin-1", "replace")) for name, value in reply["headers"]]
            return httpx.Response(reply["status"], headers=headers, stream=httpx.ByteStream(body.read()))

    async def handle_async(transport: Any, request: Any) -> Any:
        import asyncio

        await request.aread()
        return await asyncio.to_thread(handle, transport, request)

    httpx.HTTPTransport.handle_request = handle
    httpx.AsyncHTTPTransport.handle_async_request = handle_async
