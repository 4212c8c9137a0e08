"""A local proxy that applies the address guard to Chromium and yt-dlp, which open their own connections."""

import base64
import contextlib
import socket
import socketserver
import threading
from io import BufferedIOBase
from urllib.parse import unquote, urlsplit

import socks

from tools import ToolError
from tools.web.deadline import disconnect
from tools.web.guard import CONNECT_SECONDS, Guard, endpoint

_LINE_BYTES = 2**16
_SOCKS_VERSIONS = {"socks5h": socks.SOCKS5, "socks4": socks.SOCKS4, "socks4a": socks.SOCKS4}


class LocalProxy(socketserver.ThreadingTCPServer):
    """The proxy, serving at `url` until closed. `errors` says, by host and port, why a connection failed."""

    daemon_threads = True
    request_queue_size = 128

    def __init__(self, guard: Guard) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.guard = guard
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.errors: dict[tuple[str, int], str] = {}
        self.clients: set[socket.socket] = set()
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def close(self) -> None:
        self.shutdown()
        self.server_close()
        for client in self.clients.copy():
            disconnect(client)


class _Handler(socketserver.StreamRequestHandler):
    server: LocalProxy

    def handle(self) -> None:
        self.server.clients.add(self.connection)
        with contextlib.suppress(OSError, ValueError, ToolError):  # the client sees its connection drop
            method, target, _ = self.rfile.readline(_LINE_BYTES).decode("latin-1").split()
            headers = []
            while line := self.rfile.readline(_LINE_BYTES).decode("latin-1").strip():
                if not line.lower().startswith(("proxy-", "connection:")):
                    headers.append(line)
            with self._open(method, target, headers) as remote:
                remote.settimeout(None)
                threading.Thread(target=_copy, args=(self.rfile, remote), daemon=True).start()
                with remote.makefile("rb") as replies:
                    _copy(replies, self.connection)
        self.server.clients.discard(self.connection)

    def _open(self, method: str, target: str, headers: list[str]) -> socket.socket:
        """Connect to the site or to the user's proxy, and forward the request line and headers."""
        tunnel = method == "CONNECT"
        url = f"https://{target}" if tunnel else target
        site = endpoint(url)
        try:
            proxy = self.server.guard.proxy_for(url)
            if not proxy:
                remote = self.server.guard.connect(*site)
            elif urlsplit(proxy).scheme in _SOCKS_VERSIONS:
                remote = _connect_through_socks(proxy, site)
                proxy = None  # from here on it is a plain connection to the site
            else:
                remote = _connect_to_proxy(proxy, headers)
        except (OSError, ToolError) as error:
            reason = f"{site[0]} could not be reached: {error}."
            self.server.errors[site] = str(error) if isinstance(error, ToolError) else reason
            raise
        if tunnel and not proxy:
            self.connection.sendall(b"HTTP/1.1 200 Connection established\r\n\r\n")
            return remote
        if not proxy:
            target = "/" + target.split("/", 3)[-1]
        if not tunnel:
            headers.append("Connection: close")  # the client's next request may be for another site
        remote.sendall("\r\n".join((f"{method} {target} HTTP/1.1", *headers, "", "")).encode("latin-1"))
        return remote


def _connect_to_proxy(proxy: str, headers: list[str]) -> socket.socket:
    parts = urlsplit(proxy)
    if parts.scheme != "http":
        raise ToolError("The browser works only through an http:// or SOCKS proxy. Use read() instead.")
    if parts.username:
        login = f"{unquote(parts.username)}:{unquote(parts.password or '')}"
        headers.append(f"Proxy-Authorization: Basic {base64.b64encode(login.encode()).decode()}")
    return socket.create_connection((parts.hostname, parts.port or 80), CONNECT_SECONDS)


def _connect_through_socks(proxy: str, site: tuple[str, int]) -> socket.socket:
    parts = urlsplit(proxy)
    remote: socket.socket = socks.create_connection(
        site,
        timeout=CONNECT_SECONDS,
        proxy_type=_SOCKS_VERSIONS[parts.scheme],
        proxy_addr=parts.hostname,
        proxy_port=parts.port,
        proxy_rdns=parts.scheme != "socks4",
        proxy_username=unquote(parts.username or ""),
        proxy_password=unquote(parts.password or ""),
    )
    return remote


def _copy(source: BufferedIOBase, target: socket.socket) -> None:
    with contextlib.suppress(OSError, ValueError):
        while data := source.read1(2**16):
            target.sendall(data)
    disconnect(target)
