"""Keeps a benchmark's requests on this machine."""

import contextlib
import socket
from collections.abc import Iterator
from typing import Any
from unittest import mock

from tests.fakes.server import Server


def settings_for(site: Server) -> dict[str, Any]:
    """Return the settings that let the tools read a loopback site, and make it every outside service."""
    return {
        "allowed_private_hosts": site.host,
        "search_backends": "searxng",
        "searxng_url": site.url,
        "scoring_api_url": site.url,
        "hf_endpoint": site.url,
    }


@contextlib.contextmanager
def only_loopback() -> Iterator[None]:
    """Let no other host be found, since a real model makes up addresses of its own."""
    resolve = socket.getaddrinfo

    def resolve_loopback(host: Any, *args: Any, **kwargs: Any) -> Any:
        if host not in (None, "localhost", "127.0.0.1", "::1"):
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return resolve(host, *args, **kwargs)

    with mock.patch("socket.getaddrinfo", resolve_loopback):
        yield
