"""Goes once nothing imports it."""

from typing import Any

from harness.listener import Listener

__all__ = ["Listener", "Run"]


class Run:
    def __init__(self, folder: Any, source: Any, agent: Any, listeners: Any, stop: Any) -> None:
        self._parts = folder, source, agent, listeners[0], stop

    def execute(self, options: Any) -> None:
        from harness import running

        folder, source, agent, listener, stop = self._parts
        options = options.but(double_check=False, send_traces=False)
        self.paused = running.Run(folder, options, listener, stop).answer(source, agent)
