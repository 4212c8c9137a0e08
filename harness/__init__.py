"""Many questions: where they come from, how they are run, and where the results are kept."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from harness.api import Row, Task, load_tasks, run

__all__ = ["Row", "Task", "load_tasks", "run"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that a report does not wait for the agent's libraries.
    if name in __all__:
        import machine
        from harness import api

        machine.prepare()
        return getattr(api, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
