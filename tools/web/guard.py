"""Keeps the web tools away from private and local addresses."""

import contextlib
import ipaddress
import re
import socket
from dataclasses import dataclass
from typing import NamedTuple

from requests.utils import get_environ_proxies, prepend_scheme_if_needed, select_proxy
from urllib3.util import parse_url

from machine.network import standard_proxy_url
from tools import ToolError

CONNECT_SECONDS = 10
_MAX_ADDRESSES_TRIED = 4
_DEFAULT_PORTS = {"http": 80, "https": 443}
_NAT64 = ipaddress.ip_network("64:ff9b::/96")  # IPv6 addresses whose last four bytes are an IPv4 address
_AZURE_HOST_AGENT = ipaddress.ip_address("168.63.129.16")  # a cloud's own service, on a public number
_TOP_LEVEL_DOMAIN = re.compile(r"[a-z][a-z0-9-]+")
_LOCAL_ENDINGS = {"localhost", "local", "localdomain", "internal", "intranet", "lan", "home", "corp", "arpa"}
# Some VPNs answer every look-up with a stand-in from this range, and find the real address themselves.
_VPN_RANGE = ipaddress.ip_network("198.18.0.0/15")
_SURELY_PUBLIC_NAMES = ("example.com", "wikipedia.org")


class AddressRefused(ToolError):
    """The web tools may not visit this address."""


class HostAndPort(NamedTuple):
    host: str
    """A name or an IP address. IPv6 has no square brackets here."""
    port: int

    def as_in_url(self) -> str:
        """Return `host:port`, with an IPv6 address in square brackets."""
        return f"{_bracketed(self.host)}:{self.port}"


def is_public(address: str) -> bool:
    """Return whether an IP address is on the open internet. IPv4 wrapped in IPv6 is unwrapped first."""
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):
        wrapped = _wrapped_ipv4(ip)
        if wrapped is not None:
            return is_public(str(wrapped))
        if ip.is_site_local:
            return False
    if ip.is_multicast or ip.is_reserved or ip == _AZURE_HOST_AGENT:
        return False
    return ip.is_global


def endpoint(url: str) -> HostAndPort:
    """Return the host and port of a URL, as urllib3 reads them. Raise AddressRefused unless it is http(s)."""
    try:
        parts = parse_url(url)
    except ValueError:
        raise AddressRefused(f"{url[:200]!r} is not a valid URL.") from None
    if parts.scheme not in _DEFAULT_PORTS or not parts.host:
        raise AddressRefused(f"{url[:200]!r} is not a web address: it must start with http:// or https://.")
    return HostAndPort(parts.host.strip("[]"), parts.port or _DEFAULT_PORTS[parts.scheme])


@dataclass(frozen=True)
class Guard:
    """Connects only to public hosts, and to those in `allowed` (each as host or host:port)."""

    allowed: tuple[str, ...] = ()
    proxy: str | None = None  # overrides HTTP_PROXY and HTTPS_PROXY

    def addresses(self, host: str, port: int) -> list[str]:
        """Return a host's IP addresses. Raise AddressRefused if one is private and it is not allowed."""
        resolved = _resolve(host, port)
        public = _public_addresses(host, resolved)
        if public:
            return public
        if self._allows(host, port):
            return resolved
        raise _private_host_error(host)

    def connect(self, host: str, port: int) -> socket.socket:
        """Connect to one of the checked IP addresses, so that a second DNS answer changes nothing."""
        *first_choices, last_choice = self.addresses(host, port)[:_MAX_ADDRESSES_TRIED]
        for address in first_choices:
            with contextlib.suppress(OSError):
                return socket.create_connection((address, port), CONNECT_SECONDS)
        return socket.create_connection((last_choice, port), CONNECT_SECONDS)

    def proxy_for(self, url: str) -> str | None:
        """Return the proxy to use for a URL, if any. The host is checked here, since the proxy connects."""
        host, port = endpoint(url)
        proxy = self.proxy or select_proxy(url, get_environ_proxies(url))
        if not proxy:
            return None
        try:
            addresses = self.addresses(host, port)
            if not _public_addresses(host, addresses):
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
        spellings = (host, _bracketed(host), HostAndPort(host, port).as_in_url())
        return any(entry.lower() in spellings for entry in self.allowed)


def _wrapped_ipv4(ip: ipaddress.IPv6Address) -> ipaddress.IPv4Address | None:
    if ip in _NAT64:
        return ipaddress.IPv4Address(ip.packed[-4:])
    return ip.ipv4_mapped or ip.sixtofour


def _is_ipv6(host: str) -> bool:
    return ":" in host


def _bracketed(host: str) -> str:
    if _is_ipv6(host):
        return f"[{host}]"
    return host


def _public_addresses(host: str, resolved: list[str]) -> list[str]:
    """Return the addresses at which a host can be reached on the internet, or none if it is private."""
    if all(is_public(address) for address in resolved):
        return resolved
    # A VPN's IPv6 stand-ins have no set range, so only the IPv4 ones can be recognised.
    ipv4 = [address for address in resolved if not _is_ipv6(address)]
    if not ipv4 or not all(_in_vpn_range(address) for address in ipv4):
        return []
    if _is_internet_name(host) and _vpn_answers_look_ups():
        return ipv4
    return []


def _in_vpn_range(address: str) -> bool:
    return ipaddress.ip_address(address) in _VPN_RANGE


def _vpn_answers_look_ups() -> bool:
    """Whether well-known sites get stand-ins too. Elsewhere the range can hold real, private servers."""
    for name in _SURELY_PUBLIC_NAMES:
        with contextlib.suppress(OSError):
            addresses = _resolve(name, _DEFAULT_PORTS["https"])
            if any(_in_vpn_range(address) for address in addresses):
                return True
    return False


def _is_internet_name(host: str) -> bool:
    """Whether a host is a name such as example.org: neither a local name, nor an address in any notation."""
    ascii_host = host.encode("idna").decode().lower()
    name, _, ending = ascii_host.rstrip(".").rpartition(".")
    if not name or ending in _LOCAL_ENDINGS:
        return False
    return bool(_TOP_LEVEL_DOMAIN.fullmatch(ending))


def _resolve(host: str, port: int) -> list[str]:
    """Return a host's IP addresses, IPv4 first: a broken IPv6 route costs a whole time-out for each."""
    with contextlib.suppress(ValueError):  # unless it already is an address
        return [str(ipaddress.ip_address(host))]
    try:
        answers = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except UnicodeError:
        raise AddressRefused(f"{host[:200]!r} is not a valid host name.") from None
    addresses = []
    for *_, socket_address in answers:
        address = str(socket_address[0])
        if address not in addresses:
            addresses.append(address)
    return sorted(addresses, key=_is_ipv6)


def _private_host_error(host: str) -> AddressRefused:
    return AddressRefused(
        f"{host} is a private or local address, which web tools do not visit. "
        "Use a public source; only the user can allow it, with ALLOWED_PRIVATE_HOSTS."
    )
