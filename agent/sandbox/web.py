"""In the worker: makes Python's HTTP libraries send their requests to the parent, which has the network.

http.client (so urllib and pandas), urllib3 (so requests) and httpx each get a stand-in for their connection.
They still build each request, follow redirects and keep cookies themselves.
"""

import contextlib
import functools
import io
import shutil
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from agent.sandbox.startup.sandbox_hooks import after_import
from tools.support.context import ToolError

REQUEST = "http.request"
"""The name under which the parent is called. No tool can have it."""
Send = Callable[..., dict[str, Any]]


def route_http_through(send: Send) -> None:
    """Have the HTTP libraries call `send(method, url, headers, body, timeout)` in place of connecting."""
    send = functools.partial(_send, send, Path.cwd())
    for name in ("http.client", "urllib3.connection"):
        after_import(name, functools.partial(_replace_connect, send))
    for name in ("httpx", "httpx2"):
        after_import(name, functools.partial(_replace_transports, send))


def _send(send: Send, workspace: Path, *request: Any) -> dict[str, Any]:
    """Return the parent's reply, with its body as an open file that is not among the code's own."""
    try:
        reply = send(*request)
    except ToolError as error:
        raise (TimeoutError if "did not answer in time" in str(error) else ConnectionError)(
            str(error)
        ) from None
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
        self._send, self._origin, self._timeout, self._written = send, origin, timeout, bytearray()

    def sendall(self, data: bytes) -> None:
        self._written += data

    def settimeout(self, timeout: Any) -> None:
        self._timeout = timeout

    def close(self) -> None:
        """Do nothing: the reply stays readable, as it does after a real socket is closed."""

    def makefile(self, *_: Any) -> io.BufferedReader:
        head, _blank, body = bytes(self._written).partition(b"\r\n\r\n")
        first, *lines = head.decode("latin-1").split("\r\n")
        method, target, _version = first.split(" ")
        headers = [[part.strip() for part in line.split(":", 1)] for line in lines]
        if any(name.lower() == "transfer-encoding" for name, _value in headers):
            body = b"".join(_chunks(io.BytesIO(body)))
        timeout = self._timeout if isinstance(self._timeout, int | float) else None
        reply = self._send(
            method, self._origin + target if target[0] == "/" else target, headers, body, timeout
        )
        fields = "".join(f"{name}: {value}\r\n" for name, value in reply["headers"])
        text = f"HTTP/1.1 {reply['status']} {reply['reason']}\r\n{fields}Connection: close\r\n\r\n"
        return io.BufferedReader(_Reply(text.encode("latin-1", "replace"), reply["body"]))


class _Reply(io.RawIOBase):
    """Reads a reply's head from memory, and then its body from a file."""

    def __init__(self, head: bytes, body: io.BufferedReader) -> None:
        self._head, self._body = io.BytesIO(head), body

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._head.readinto(buffer) or self._body.readinto(buffer)

    def close(self) -> None:
        self._body.close()
        super().close()


def _chunks(encoded: io.BytesIO) -> Iterator[bytes]:
    while size := int(encoded.readline().strip() or b"0", 16):
        yield encoded.read(size + 2)[:-2]


def _replace_connect(send: Send, module: Any) -> None:
    def connect(connection: Any) -> None:
        scheme = "https" if connection.default_port == 443 else "http"
        host = f"[{connection.host}]" if ":" in connection.host else connection.host
        port = "" if connection.port == connection.default_port else f":{connection.port}"
        connection.sock = _Socket(send, f"{scheme}://{host}{port}", connection.timeout)
        connection.is_verified = True  # the parent checks the certificate

    module.HTTPConnection.connect = module.HTTPSConnection.connect = connect


def _replace_transports(send: Send, httpx: Any) -> None:
    def handle(_transport: Any, request: Any) -> Any:
        timeout = request.extensions.get("timeout", {}).get("read")
        try:
            reply = send(
                request.method, str(request.url), request.headers.multi_items(), request.read(), timeout
            )
        except OSError as error:
            raise (httpx.ReadTimeout if isinstance(error, TimeoutError) else httpx.ConnectError)(
                str(error)
            ) from None
        with reply["body"] as body:
            headers = [(name, value.encode("latin-1", "replace")) for name, value in reply["headers"]]
            return httpx.Response(reply["status"], headers=headers, stream=httpx.ByteStream(body.read()))

    async def handle_async(transport: Any, request: Any) -> Any:
        import asyncio

        await request.aread()
        return await asyncio.to_thread(handle, transport, request)

    httpx.HTTPTransport.handle_request = handle
    httpx.AsyncHTTPTransport.handle_async_request = handle_async
