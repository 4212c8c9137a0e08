"""Keeps a benchmark's requests on this machine."""

import contextlib
import os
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
def only_loopback(*other_hosts: str | None) -> Iterator[None]:
    """Let no host be found but this machine and those named, since a real model makes up addresses."""
    resolve = socket.getaddrinfo

    def resolve_if_allowed(host: Any, *args: Any, **kwargs: Any) -> Any:
        if host not in (None, "localhost", "127.0.0.1", "::1", *other_hosts):
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return resolve(host, *args, **kwargs)

    with mock.patch("socket.getaddrinfo", resolve_if_allowed), mock.patch.dict(os.environ, no_proxy="*"):
        yield
