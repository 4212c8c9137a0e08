"""Reads what the project needs from pyproject.toml, and leaves features out of it."""

import hashlib
import re
import tomllib
from collections.abc import Iterable
from pathlib import Path

from machine.features import FEATURES, TEST_FEATURES, Feature

ROOT = Path(__file__).resolve().parents[1]
PROJECT = "gaia-agent"
PINS = ROOT / "requirements.txt"
_PYPROJECT = ROOT / "pyproject.toml"


def fingerprint() -> str:
    """Return a text that changes whenever the dependencies may have."""
    return hashlib.sha256(PINS.read_bytes() + _PYPROJECT.read_bytes()).hexdigest()


def package_name(requirement: str) -> str:
    """Return the standard name of the package in a line such as `PyYAML>=6`."""
    name = re.split(r"[^\w.-]", requirement.strip())[0]
    return re.sub(r"[-_.]+", "-", name).lower()


def everything(for_tests: bool) -> list[str]:
    """Return the project's requirements, and those of its tests if they are wanted."""
    project = tomllib.loads(_PYPROJECT.read_text(encoding="utf-8"))["project"]
    requirements = list(project["dependencies"])
    if for_tests:
        requirements += _test_requirements(project["optional-dependencies"])
    return requirements


def features_in(requirements: list[str]) -> list[Feature]:
    """Return the features that can be left out of these requirements."""
    names = {package_name(requirement) for requirement in requirements}
    return [feature for feature in (*FEATURES, *TEST_FEATURES) if names.intersection(feature.packages)]


def only(requirements: list[str], kept: Iterable[Feature]) -> list[str]:
    """Return the requirements that the program cannot do without, and those of the `kept` features."""
    unwanted = _packages_of(features_in(requirements)) - _packages_of(kept)
    return [requirement for requirement in requirements if package_name(requirement) not in unwanted]


def _test_requirements(extras: dict[str, list[str]]) -> list[str]:
    """Return the extra `dev`, with a line such as `gaia-agent[dask,otel]` replaced by those extras."""
    requirements = []
    for requirement in extras["dev"]:
        if package_name(requirement) != PROJECT:
            requirements.append(requirement)
            continue
        extra_names = requirement.partition("[")[2].rstrip("]")
        for name in extra_names.split(","):
            requirements += extras[name.strip()]
    return requirements


def _packages_of(features: Iterable[Feature]) -> set[str]:
    packages: set[str] = set()
    for feature in features:
        packages.update(feature.packages)
    return packages
