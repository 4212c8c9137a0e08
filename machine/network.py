"""Makes all our HTTP clients treat the user's certificates and proxy alike.

The model and the Hub are reached with httpx2, and ddgs has a client in Rust. Those already trust the
system's certificates. Everything else is reached with requests, which by itself does not.
"""

import contextlib
import os
import re
import ssl
from pathlib import Path

PROXY_VARIABLES = ("http_proxy", "https_proxy", "all_proxy")
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")


def trust_system_certificates() -> None:
    """Have requests trust the system's certificates, such as a campus's own, as well as its usual ones."""
    import urllib3.util.ssl_

    # truststore.inject_into_ssl() would also change TLS servers, and break some libraries imported earlier.
    setattr(urllib3.util.ssl_, "SSLContext", _new_context)  # noqa: B010


def tls_context() -> ssl.SSLContext:
    """Return TLS settings that trust what requests does, for a client that makes its own connections."""
    import certifi

    context = _new_context(ssl.PROTOCOL_TLS_CLIENT)
    trusted = own_certificates() or certifi.where()
    if Path(trusted).is_dir():
        context.load_verify_locations(capath=trusted)
    else:
        context.load_verify_locations(cafile=trusted)
    return context


def _new_context(protocol: int) -> ssl.SSLContext:
    """Return TLS settings that consult the system, unless the user has said exactly what to trust."""
    import truststore

    if own_certificates():
        return ssl.SSLContext(protocol)
    return truststore.SSLContext(protocol)


def unusual_certificates() -> list[bytes]:
    """Return the authorities that the system or the user trusts beyond Mozilla's list, in DER form."""
    import certifi

    trusted = ssl.create_default_context()
    users_file = own_certificates()
    if users_file:
        with contextlib.suppress(OSError):  # requests says what is wrong with the file
            trusted.load_verify_locations(users_file)
    mozillas = ssl.create_default_context(cafile=certifi.where())
    usual = mozillas.get_ca_certs(binary_form=True)
    return [authority for authority in trusted.get_ca_certs(binary_form=True) if authority not in usual]


def own_certificates() -> str | None:
    """Return the file of certificates that the user has named for requests and pip, if any."""
    return os.environ.get("REQUESTS_CA_BUNDLE") or os.environ.get("CURL_CA_BUNDLE") or None


def settle_proxy_variables() -> None:
    """Spell the proxy variables so that every client reads them alike, and keep this machine out of them.

    A distant proxy cannot reach a local model, or the page, which checks that it is up as it starts.
    """
    proxies = {name: url for name, url in os.environ.items() if url and name.lower() in PROXY_VARIABLES}
    if not proxies:
        return  # setting NO_PROXY alone would hide the proxy that is set in Windows or macOS
    for name, url in proxies.items():
        os.environ[name] = standard_proxy_url(url)
    _exempt_this_machine()


def _exempt_this_machine() -> None:
    """Add this machine's names to NO_PROXY, in both of its spellings."""
    exempt = os.environ.get("no_proxy") or os.environ.get("NO_PROXY") or ""
    if exempt == "*":
        return
    hosts = [host.strip() for host in exempt.split(",") if host.strip()]
    for host in _THIS_MACHINE:
        if host not in hosts:
            hosts.append(host)
    for name in ("no_proxy", "NO_PROXY"):
        os.environ[name] = ",".join(hosts)


def standard_proxy_url(url: str) -> str:
    """Return a SOCKS 5 proxy's URL as `socks5h://`, and any other as it is.

    That has the proxy look names up, as browsers do. A network that needs a proxy often cannot look them up.
    """
    return re.sub(r"(?i)^socks5?://", "socks5h://", url)
