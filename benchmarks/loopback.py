"""Keeps a benchmark's requests on this machine."""

from typing import Any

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
