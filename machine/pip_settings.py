"""Gives uv the user's pip settings, such as a mirror. uv reads neither pip.conf nor PIP_* variables."""

import ast
import re
import subprocess
from collections.abc import Mapping

from machine import network

_SECTIONS = ("global", "install", ":env:")  # each overrides those before it
_UV_VARIABLES = {  # by pip's name for the setting
    "index-url": "UV_INDEX_URL",
    "extra-index-url": "UV_EXTRA_INDEX_URL",
    "find-links": "UV_FIND_LINKS",
    "trusted-host": "UV_INSECURE_HOST",
    "constraint": "UV_CONSTRAINT",
    "retries": "UV_HTTP_RETRIES",
}
_ALIASES = {"pypi-url": "index-url", "default-timeout": "timeout"}


def read(python: str, environment: Mapping[str, str]) -> dict[str, str]:
    """Return the settings that `pip install` would use, by name."""
    listing = subprocess.run(
        [python, "-P", "-m", "pip", "config", "list"],
        env={**environment, "PIP_QUIET": "0", "PYTHONIOENCODING": "utf-8"},  # a quiet pip lists nothing
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        encoding="utf-8",
        check=True,
    ).stdout
    settings = {}
    for section in _SECTIONS:
        line_pattern = rf"(?m)^{section}\.([\w-]+)=(['\"].+['\"])$"  # as in global.retries='3'
        for name, quoted_value in re.findall(line_pattern, listing):
            standard_name = _ALIASES.get(name, name)
            settings[standard_name] = ast.literal_eval(quoted_value)
    return settings


def uv_environment(settings: Mapping[str, str], environment: Mapping[str, str]) -> dict[str, str]:
    """Return the environment in which uv does as pip would. In a command line, a password could be seen."""
    defaults = {
        "UV_INDEX_STRATEGY": "unsafe-best-match",  # like pip, look in every index for the version
        "UV_SYSTEM_CERTS": "true",
    }
    for name, variable in _UV_VARIABLES.items():
        if name in settings:
            separator = "," if name == "find-links" else " "
            defaults[variable] = separator.join(settings[name].split())
    if "timeout" in settings:
        whole_seconds = settings["timeout"].partition(".")[0]
        defaults["UV_HTTP_TIMEOUT"] = whole_seconds
    variables = {**defaults, **environment}  # what the user has set for uv itself comes first

    certificates = settings.get("cert") or network.own_certificates()
    if certificates:
        variables["SSL_CERT_FILE"] = certificates
    if "client-cert" in settings:
        variables["SSL_CLIENT_CERT"] = settings["client-cert"]
    if "proxy" in settings:
        variables = _without_proxy(variables)
        variables["ALL_PROXY"] = network.standard_proxy_url(settings["proxy"])
    return variables


def uv_options(settings: Mapping[str, str]) -> list[str]:
    """Return options for the settings that uv has no variable for."""
    if settings.get("no-index", "").lower() in ("1", "y", "yes", "t", "true", "on"):
        return ["--no-index"]
    return []


def _without_proxy(environment: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in environment.items() if name.lower() not in network.PROXY_VARIABLES}
