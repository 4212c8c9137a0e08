"""Answers one question."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from agent.gaia_agent import GaiaAgent

__all__ = ["GaiaAgent"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, because every sandbox process imports this package as it starts.
    if name == "GaiaAgent":
        from agent.gaia_agent import GaiaAgent

        return GaiaAgent
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
