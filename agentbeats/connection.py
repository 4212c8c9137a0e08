"""Connects the assessor to a participant. Neither its address nor its replies are trusted."""

import asyncio
import contextlib
import ipaddress
from collections.abc import AsyncIterator
from urllib.parse import urlsplit

import httpx
from a2a.client import A2ACardResolver, Client, ClientConfig, create_client

from common import MEGABYTE
from machine.network import tls_context
from settings import Settings, UserError

MAX_REPLY_BYTES = 16 * MEGABYTE
_METADATA_SERVICES = {"fd00:ec2::254", "100.100.100.200", "168.63.129.16"}  # those that are not link-local


@contextlib.asynccontextmanager
async def connect(url: str, settings: Settings) -> AsyncIterator[Client]:
    """Open an A2A client in the version that the agent card offers. No request leaves the URL's host."""
    await _check_host(urlsplit(url).hostname)
    headers = {"Accept-Encoding": "identity"}
    token = settings.a2a_participant_token
    if token:
        headers["Authorization"] = f"Bearer {token.get_secret_value()}"
    hooks = {"response": [_limit_size]}
    http = httpx.AsyncClient(headers=headers, timeout=None, event_hooks=hooks, verify=tls_context())
    async with http:
        card = await A2ACardResolver(http, url).get_agent_card()
        for interface in card.supported_interfaces:
            interface.url = endpoint(url, interface.url)
        config = ClientConfig(httpx_client=http, supported_protocol_bindings=["JSONRPC", "HTTP+JSON"])
        yield await create_client(card, config)


async def _check_host(host: str | None) -> None:
    """Raise UserError if any of the host's addresses is not allowed."""
    entries = await asyncio.get_running_loop().getaddrinfo(host, None)
    for _family, _kind, _protocol, _name, socket_address in entries:
        address = str(socket_address[0])
        if not may_host_an_agent(address):
            raise UserError(f"{host} is a link-local, multicast or metadata address")


def may_host_an_agent(address: str) -> bool:
    """Return whether an IP address is allowed. Loopback and private ones are, for containers."""
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address) and ip.ipv4_mapped:
        ip = ip.ipv4_mapped
    return not (ip.is_link_local or ip.is_multicast or str(ip) in _METADATA_SERVICES)


def endpoint(given: str, advertised: str) -> str:
    """Return the advertised path on the given host. Cards in containers often name the wrong host."""
    given_url = urlsplit(given)
    advertised_url = urlsplit(advertised)
    path = "/" + advertised_url.path.lstrip("/")
    # Behind a gateway, the agent may not know that its paths begin with the given one.
    prefix = given_url.path.rstrip("/")
    has_prefix = f"{path}/".startswith(f"{prefix}/")
    if advertised_url.netloc != given_url.netloc and not has_prefix:
        path = prefix + path
    return f"{given_url.scheme}://{given_url.netloc}{path}"


async def _limit_size(response: httpx.Response) -> None:
    if response.headers.get("Content-Encoding", "identity") != "identity":
        raise UserError("its reply is compressed, although green asked for none")
    if isinstance(response.stream, httpx.AsyncByteStream):
        response.stream = _LimitedStream(response.stream)


class _LimitedStream(httpx.AsyncByteStream):
    """A reply's body that raises UserError once it is over MAX_REPLY_BYTES."""

    def __init__(self, stream: httpx.AsyncByteStream) -> None:
        self._stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            size += len(chunk)
            if size > MAX_REPLY_BYTES:
                raise UserError(f"its reply is over {MAX_REPLY_BYTES // MEGABYTE} MB")
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()
