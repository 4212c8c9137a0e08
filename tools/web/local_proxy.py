"""A local proxy that applies the address guard to Chromium and yt-dlp, which open their own connections."""

import base64
import contextlib
import socket
import socketserver
import threading
from collections.abc import Iterator
from dataclasses import dataclass, replace
from http.client import HTTP_PORT
from io import BufferedIOBase
from urllib.parse import unquote, urlsplit

import socks

from tools import ToolError
from tools.web.deadline import disconnect
from tools.web.guard import CONNECT_SECONDS, Guard, HostAndPort, endpoint

_MAX_LINE_BYTES = 2**16
_CHUNK_BYTES = 2**16
_SHUTDOWN_POLL_SECONDS = 0.05
_HEADER_ENCODING = "latin-1"
_HEADERS_FOR_THIS_PROXY = ("proxy-", "connection:")
_SOCKS_VERSIONS = {"socks5h": socks.SOCKS5, "socks4": socks.SOCKS4, "socks4a": socks.SOCKS4}


class LocalProxy(socketserver.ThreadingTCPServer):
    """The proxy, which serves at `url` until it is closed."""

    daemon_threads = True
    request_queue_size = 128

    def __init__(self, guard: Guard) -> None:
        super().__init__(("127.0.0.1", 0), _ProxyHandler)
        self.guard = guard
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self._failures: dict[HostAndPort, str] = {}
        self._clients: set[socket.socket] = set()
        threading.Thread(target=self.serve_forever, args=[_SHUTDOWN_POLL_SECONDS], daemon=True).start()

    def close(self) -> None:
        """Stop serving, and cut the connections that are still open."""
        self.shutdown()
        self.server_close()
        for client in self._clients.copy():
            disconnect(client)

    def why_unreachable(self, url: str) -> str | None:
        """Return why a connection to a URL's site failed, if one did. A client only sees it drop."""
        return self._failures.get(endpoint(url))

    @contextlib.contextmanager
    def serving(self, client: socket.socket) -> Iterator[None]:
        """Keep track of a client's connection, so that `close` can cut it."""
        self._clients.add(client)
        try:
            yield
        finally:
            self._clients.discard(client)

    @contextlib.contextmanager
    def connecting_to(self, site: HostAndPort) -> Iterator[None]:
        """Keep the reason for `why_unreachable`, if connecting fails."""
        try:
            yield
        except ToolError as error:
            self._failures[site] = str(error)
            raise
        except OSError as error:
            self._failures[site] = f"{site.host} could not be reached: {error}."
            raise


@dataclass(frozen=True)
class _RequestHead:
    """An HTTP request without its body."""

    method: str
    target: str
    """A whole URL, or `host:port` for a tunnel."""
    headers: tuple[str, ...]

    @property
    def is_tunnel(self) -> bool:
        """Whether the client asks for a bare connection, through which it will speak TLS or WebSocket."""
        return self.method == "CONNECT"

    @property
    def url(self) -> str:
        if self.is_tunnel:
            return f"https://{self.target}"
        return self.target

    def with_path_only(self) -> "_RequestHead":
        """Return the request as a site expects it: for /page, not for http://example.org/page."""
        *_scheme_and_host, path = self.target.split("/", maxsplit=3)
        return replace(self, target=f"/{path}")

    def with_login_for(self, proxy: str) -> "_RequestHead":
        """Return the request with the user name and password in a proxy's URL, if that has any."""
        parts = urlsplit(proxy)
        if not parts.username:
            return self
        login = f"{unquote(parts.username)}:{unquote(parts.password or '')}"
        header = f"Proxy-Authorization: Basic {base64.b64encode(login.encode()).decode()}"
        return replace(self, headers=(*self.headers, header))

    def encode(self) -> bytes:
        lines = [f"{self.method} {self.target} HTTP/1.1", *self.headers]
        if not self.is_tunnel:
            lines.append("Connection: close")  # the client's next request may be for another site
        text = "\r\n".join(lines) + "\r\n\r\n"
        return text.encode(_HEADER_ENCODING)


class _ProxyHandler(socketserver.StreamRequestHandler):
    """Serves one connection from a client, on a thread of its own."""

    server: LocalProxy

    def handle(self) -> None:
        # After any failure, the client sees its connection drop.
        with self.server.serving(self.connection), contextlib.suppress(OSError, ValueError, ToolError):
            request = self._read_request()
            with self._pass_on(request) as remote:
                self._copy_both_ways(remote)

    def _read_request(self) -> _RequestHead:
        method, target, _version = self._read_line().split()
        headers = []
        while header := self._read_line():
            if not header.lower().startswith(_HEADERS_FOR_THIS_PROXY):
                headers.append(header)
        return _RequestHead(method, target, tuple(headers))

    def _read_line(self) -> str:
        return self.rfile.readline(_MAX_LINE_BYTES).decode(_HEADER_ENCODING).strip()

    def _pass_on(self, request: _RequestHead) -> socket.socket:
        """Connect to the site or to the user's own proxy, send the request, and return the connection."""
        guard = self.server.guard
        site = endpoint(request.url)
        http_proxy = None
        with self.server.connecting_to(site):
            users_proxy = guard.proxy_for(request.url)
            if not users_proxy:
                remote = guard.connect(site.host, site.port)
            elif urlsplit(users_proxy).scheme in _SOCKS_VERSIONS:
                remote = _connect_through_socks(users_proxy, site)
            else:
                http_proxy = users_proxy
                remote = _connect_to_http_proxy(http_proxy)

        if http_proxy:
            remote.sendall(request.with_login_for(http_proxy).encode())
        elif request.is_tunnel:
            self.connection.sendall(b"HTTP/1.1 200 Connection established\r\n\r\n")
        else:
            remote.sendall(request.with_path_only().encode())
        return remote

    def _copy_both_ways(self, remote: socket.socket) -> None:
        remote.settimeout(None)
        threading.Thread(target=_copy, args=(self.rfile, remote), daemon=True).start()
        with remote.makefile("rb") as replies:
            _copy(replies, self.connection)


def _connect_to_http_proxy(proxy: str) -> socket.socket:
    parts = urlsplit(proxy)
    if parts.scheme != "http":
        raise ToolError("The browser works only through an http:// or SOCKS proxy. Use read() instead.")
    return socket.create_connection((parts.hostname, parts.port or HTTP_PORT), CONNECT_SECONDS)


def _connect_through_socks(proxy: str, site: HostAndPort) -> socket.socket:
    """Return a connection that leads to the site itself."""
    parts = urlsplit(proxy)
    remote: socket.socket = socks.create_connection(
        site,
        timeout=CONNECT_SECONDS,
        proxy_type=_SOCKS_VERSIONS[parts.scheme],
        proxy_addr=parts.hostname,
        proxy_port=parts.port,
        proxy_rdns=parts.scheme != "socks4",  # whether the proxy looks the site's name up
        proxy_username=unquote(parts.username or ""),
        proxy_password=unquote(parts.password or ""),
    )
    return remote


def _copy(source: BufferedIOBase, target: socket.socket) -> None:
    """Pass bytes on until either side ends, and then disconnect the target."""
    with contextlib.suppress(OSError, ValueError):
        while data := source.read1(_CHUNK_BYTES):
            target.sendall(data)
    disconnect(target)
