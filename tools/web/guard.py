"""Keeps the web tools away from private and local addresses."""

import contextlib
import ipaddress
import re
import socket
from dataclasses import dataclass

from requests.utils import get_environ_proxies, prepend_scheme_if_needed, select_proxy
from urllib3.util import parse_url

from machine.network import standard_proxy_url
from tools import ToolError

CONNECT_SECONDS = 10
_PORTS = {"http": 80, "https": 443}
_NAT64 = ipaddress.ip_network("64:ff9b::/96")
_AZURE_HOST_AGENT = ipaddress.ip_address("168.63.129.16")  # a cloud's own service, on a public number
_LOCAL_ENDINGS = {"localhost", "local", "localdomain", "internal", "intranet", "lan", "home", "corp", "arpa"}
# Some VPNs answer every look-up with a stand-in from this range, and find the real address themselves.
_VPN_RANGE = ipaddress.ip_network("198.18.0.0/15")
_SURELY_PUBLIC_NAMES = ("example.com", "wikipedia.org")


class Refused(ToolError):
    """The web tools may not visit this address."""


def is_public(address: str) -> bool:
    """Return whether an IP address is on the open internet. IPv4 wrapped in IPv6 is unwrapped first."""
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):
        if ip in _NAT64:
            return is_public(str(ipaddress.IPv4Address(ip.packed[-4:])))
        if inner := ip.ipv4_mapped or ip.sixtofour:
            return is_public(str(inner))
        if ip.is_site_local:
            return False
    return ip.is_global and not (ip.is_multicast or ip.is_reserved or ip == _AZURE_HOST_AGENT)


def endpoint(url: str) -> tuple[str, int]:
    """Return the host and port of a URL, as urllib3 reads them. Raise Refused unless it is http(s)."""
    try:
        parts = parse_url(url)
    except ValueError:
        raise Refused(f"{url[:200]!r} is not a valid URL.") from None
    if parts.scheme not in _PORTS or not parts.host:
        raise Refused(f"{url[:200]!r} is not a web address: it must start with http:// or https://.")
    return parts.host.strip("[]"), parts.port or _PORTS[parts.scheme]


@dataclass(frozen=True)
class Guard:
    """Connects only to public hosts, and to those in `allowed` (each as host or host:port)."""

    allowed: tuple[str, ...] = ()
    proxy: str | None = None  # overrides HTTP_PROXY and HTTPS_PROXY

    def addresses(self, host: str, port: int) -> list[str]:
        """Return a host's IP addresses. Raise Refused if one is private and the host is not allowed."""
        found = _resolve(host, port)
        if public := _public_addresses(host, found):
            return public
        if self._allows(host, port):
            return found
        raise _private_host_error(host)

    def connect(self, host: str, port: int) -> socket.socket:
        """Connect to one of the checked IP addresses, so that a second DNS answer changes nothing."""
        *others, last = self.addresses(host, port)[:4]
        for address in others:
            with contextlib.suppress(OSError):
                return socket.create_connection((address, port), CONNECT_SECONDS)
        return socket.create_connection((last, port), CONNECT_SECONDS)

    def proxy_for(self, url: str) -> str | None:
        """Return the proxy to use for a URL, if any. The host is checked here, since the proxy connects."""
        host, port = endpoint(url)
        proxy = self.proxy or select_proxy(url, get_environ_proxies(url))
        if not proxy:
            return None
        try:
            if not _public_addresses(host, self.addresses(host, port)):
                return None  # an allowed private host, which a distant proxy could not reach
        except socket.gaierror:  # some networks leave all outside names to the proxy
            if not self._allows(host, port) and not _is_internet_name(host):
                raise _private_host_error(host) from None
        try:
            return str(prepend_scheme_if_needed(standard_proxy_url(proxy), "http"))
        except ValueError:  # whose message would show the password
            raise ToolError("The proxy setting is not a valid URL. The user should check it.") from None

    def _allows(self, host: str, port: int) -> bool:
        host = host.lower().rstrip(".")
        written = f"[{host}]" if ":" in host else host
        return any(entry.lower() in (host, written, f"{written}:{port}") for entry in self.allowed)


def _public_addresses(host: str, found: list[str]) -> list[str]:
    """Return the addresses at which a host can be reached on the internet, or none if it is private."""
    if all(map(is_public, found)):
        return found
    ipv4 = [address for address in found if ":" not in address]  # a VPN's IPv6 stand-ins have no set range
    if ipv4 and all(map(_in_vpn_range, ipv4)) and _is_internet_name(host) and _vpn_answers_look_ups():
        return ipv4
    return []


def _in_vpn_range(address: str) -> bool:
    return ipaddress.ip_address(address) in _VPN_RANGE


def _vpn_answers_look_ups() -> bool:
    """Whether well-known sites get stand-ins too. Elsewhere the range can hold real, private servers."""
    for name in _SURELY_PUBLIC_NAMES:
        with contextlib.suppress(OSError):
            if any(map(_in_vpn_range, _resolve(name, 443))):
                return True
    return False


def _is_internet_name(host: str) -> bool:
    """Whether a host is a name such as example.org: neither a local name, nor an address in any notation."""
    name, _, ending = host.encode("idna").decode().lower().rstrip(".").rpartition(".")
    is_top_level_domain = re.fullmatch(r"[a-z][a-z0-9-]+", ending) is not None
    return bool(name) and is_top_level_domain and ending not in _LOCAL_ENDINGS


def _resolve(host: str, port: int) -> list[str]:
    with contextlib.suppress(ValueError):
        return [str(ipaddress.ip_address(host))]
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except UnicodeError:
        raise Refused(f"{host[:200]!r} is not a valid host name.") from None
    # IPv4 first: a broken IPv6 route costs a whole time-out for each address.
    return sorted(dict.fromkeys(str(entry[4][0]) for entry in found), key=lambda address: ":" in address)


def _private_host_error(host: str) -> Refused:
    return Refused(
        f"{host} is a private or local address, which web tools do not visit. "
        "Use a public source; only the user can allow it, with ALLOWED_PRIVATE_HOSTS."
    )
