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
    extras = project["optional-dependencies"]
    for requirement in extras["dev"] if for_tests else []:
        if package_name(requirement) == PROJECT:  # as in gaia-agent[dask,otel]
            for extra in requirement.partition("[")[2].rstrip("]").split(","):
                requirements += extras[extra.strip()]
        else:
            requirements.append(requirement)
    return requirements


def features_in(requirements: list[str]) -> list[Feature]:
    """Return the features that can be left out of these requirements."""
    names = set(map(package_name, requirements))
    return [feature for feature in (*FEATURES, *TEST_FEATURES) if names.intersection(feature.packages)]


def only(requirements: list[str], kept: Iterable[Feature]) -> list[str]:
    """Return the requirements that the program cannot do without, and those of the `kept` features."""
    optional = {package for feature in features_in(requirements) for package in feature.packages}
    unwanted = optional - {package for feature in kept for package in feature.packages}
    return [requirement for requirement in requirements if package_name(requirement) not in unwanted]
