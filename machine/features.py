"""The features whose libraries have no wheel for some platforms. The program runs without any of them."""

import importlib.metadata
from dataclasses import dataclass

HOW_TO_ADD = (
    "`python start.py install` tries again, with the Python that you run it with. "
    "Python 3.12 and 3.13 have the most wheels; on Windows on ARM, take their x64 builds."
)


@dataclass(frozen=True)
class Feature:
    """Something that the program can do only with certain packages."""

    name: str
    packages: tuple[str, ...]
    """Its dependencies in pyproject.toml. Where one of them has no wheel, none is installed for it."""
    without: str
    """What the user loses."""


FEATURES = (
    Feature("Sound and video", ("av",), "recordings and videos cannot be read"),
    Feature(
        "Local speech recognition",
        ("faster-whisper", "onnxruntime"),
        "recordings need a provider that transcribes, such as Groq or Google",
    ),
    Feature(
        "Local OCR",
        ("rapidocr", "onnxruntime", "opencv-python-headless"),
        "pictures and scans need a model that can see",
    ),
    Feature("The embedded model", ("mistralrs",), "a key or a local server is needed"),
    Feature("The browser", ("playwright",), "pages that scripts build cannot be read"),
    Feature("Search with ddgs", ("ddgs",), "search uses the other SEARCH_BACKENDS"),
    Feature("JavaScript for YouTube", ("deno",), "some videos cannot be downloaded"),
    Feature("Parquet", ("pyarrow",), "Parquet files cannot be read, nor can the GAIA dataset's questions"),
    Feature("Calculating formulas", ("formualizer",), "a sheet's formulas show only their saved results"),
    Feature("Excel's binary workbooks", ("python-calamine",), ".xlsb files cannot be read"),
    Feature("Equations in documents", ("firecrawl-anydoc",), "they are read as plain text"),
)
TEST_FEATURES = (Feature("The LangGraph example", ("langchain-openai", "langgraph"), "it cannot be tested"),)


def missing() -> list[Feature]:
    """Return the features that this installation lacks."""
    return [feature for feature in FEATURES if not _is_available(feature)]


def describe(feature: Feature) -> str:
    """Return a sentence that says that a feature is missing, and what follows from that."""
    packages = ", ".join(feature.packages)
    return f"{feature.name} ({packages}) is not installed, so {feature.without}."


def _is_available(feature: Feature) -> bool:
    return all(_is_installed(package) for package in feature.packages)


def _is_installed(package: str) -> bool:
    return any(importlib.metadata.distributions(name=package))
