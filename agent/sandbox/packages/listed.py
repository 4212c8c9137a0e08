"""The vetted packages in listed.yaml, and the per-user cache that they are installed into."""

import functools
import hashlib
import os
import sysconfig
from dataclasses import dataclass
from pathlib import Path

import yaml

from agent.sandbox.packages.wheels import app_versions, normalized

FILE = Path(__file__).with_name("listed.yaml")
_DIGEST_CHARS = 12


@dataclass(frozen=True)
class Listed:
    """The packages that are installed on their first import."""

    versions: dict[str, str]
    """By name, the version of each listed package and of each that they depend on."""
    modules: dict[str, str]
    """By the name that code imports, the package that provides it."""

    @property
    def names(self) -> list[str]:
        """The packages that code may ask for, in alphabetical order."""
        return sorted(set(self.modules.values()))


@functools.cache
def listed() -> Listed:
    """Return the contents of listed.yaml."""
    data = yaml.safe_load(FILE.read_bytes())
    versions = {}
    for pin in [*data["packages"], *data["dependencies"]]:
        name, version = pin.split("==")
        versions[normalized(name)] = version
    modules = {}
    for pin, module_names in data["packages"].items():
        name, _version = pin.split("==")
        for module in module_names:
            modules[module] = normalized(name)
    return Listed(versions, modules)


def package_cache() -> Path:
    """Return the folder that every sandbox may read. Only listed packages are put in it."""
    base = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or "~/.cache"
    return Path(os.path.expanduser(base), "gaia-agent", "packages").resolve()  # noqa: PTH111


def cached_folder(name: str) -> Path:
    """Return a package's place in the cache. It changes with Python, the list and the app's own packages."""
    python_build = sysconfig.get_config_var("EXT_SUFFIX")
    setup = repr((python_build, listed().versions, sorted(app_versions().items())))
    digest = hashlib.sha256(setup.encode()).hexdigest()[:_DIGEST_CHARS]
    return package_cache() / f"{name}-{digest}"
