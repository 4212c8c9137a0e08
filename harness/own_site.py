"""Tells a request from a server's own pages, or from a program, from one that another web page made.

Any page that the user visits can make their browser call a server on their machine. It can do so openly,
which the browser reports in `Origin` and `Sec-Fetch-Site`. Or it can point its own name at this machine
(DNS rebinding), which shows only in `Host`.
"""

import ipaddress
import socket
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self
from urllib.parse import urlsplit

# A stranger cannot point any of these at this machine. One that starts with a dot covers all names below it.
_THIS_MACHINE = ("localhost", ".localhost", "host.docker.internal")
_TUNNELS = (".gradio.live", ".app.github.dev", ".devtunnels.ms")
# Only a neighbour on the network can point these, and a server that listens there is open to them anyway.
_LOCAL_NETWORK = (".local", ".lan", ".home", ".home.arpa", ".internal", ".localdomain")

# These stop a browser from showing a reply in a frame, or loading it as another page's picture or script.
NO_EMBEDDING = (
    ("Content-Security-Policy", "frame-ancestors 'none'"),
    ("X-Frame-Options", "DENY"),
    ("Cross-Origin-Resource-Policy", "same-origin"),
)


@dataclass(frozen=True)
class OwnSite:
    """The names by which a server is reached. Its methods take headers whose names are in lower case."""

    names: tuple[str, ...] = _THIS_MACHINE + _TUNNELS
    on_network: bool = False

    @classmethod
    def listening_on(cls, host: str, other_names: Iterable[str] = ()) -> Self:
        """Return the site of a server that listens on this address. Other names may be given as URLs."""
        names = [*_THIS_MACHINE, *_TUNNELS, name_in(host)]
        names += [name_in(address) for address in other_names]
        on_network = not _is_loopback(host)
        if on_network:
            names += [*_LOCAL_NETWORK, socket.gethostname().lower(), socket.getfqdn().lower()]
        return cls(tuple(names), on_network)

    def has_host(self, host: str) -> bool:
        """Whether a `Host` header names this server. Any port will do, since a forwarded one differs."""
        name = name_in(host)
        if not name:
            return False
        if _is_address(name):  # only a name can be rebound
            return True
        if self.on_network and "." not in name:
            return True
        return is_among(name, self.names)

    def is_from_another_page(self, headers: Mapping[str, str]) -> bool:
        """Whether a browser sent the request for a page of another origin, such as another port's."""
        origin = headers.get("origin")
        if origin == "null":  # a file, or a sandboxed frame
            return True
        if "sec-fetch-site" in headers:  # the browser's own verdict, which holds behind any proxy
            return headers["sec-fetch-site"] not in ("same-origin", "none")
        if origin is None:
            return False
        # Browsers give no verdict to a plain http:// address on the network.
        own_hosts = [headers.get("host", ""), headers.get("x-forwarded-host", "")]
        _, _, origin_host = origin.partition("://")
        is_own_page = origin_host in own_hosts and self.has_host(origin_host)
        return not is_own_page


def opens_a_page(method: str, headers: Mapping[str, str]) -> bool:
    """Whether the browser is following a link, so that the page which holds the link cannot see the reply."""
    return method == "GET" and headers.get("sec-fetch-mode") == "navigate"


def name_in(address: str) -> str:
    """Return the host's name in `name:port` or a URL, in lower case. It is empty if there is none."""
    if "://" not in address:
        address = f"//{address}"
    try:
        name = urlsplit(address).hostname or ""
    except ValueError:
        return ""
    return name.removesuffix(".")


def is_among(name: str, names: Iterable[str]) -> bool:
    """Whether a name is one of these, or lies below one that starts with a dot."""
    for listed in names:
        is_below = listed.startswith(".") and name.endswith(listed)
        if name == listed or is_below:
            return True
    return False


def _is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True


def _is_loopback(host: str) -> bool:
    host = host.strip("[]")
    if _is_address(host):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"
