"""How a run tells the terminal, the page or a collector of traces about its progress."""

from agent.runtime.events import Event
from harness.store.records import Row, Task


class Listener:
    """Follows a run's progress. Override the methods that you need."""

    def planned(self, tasks: list[Task], todo: list[Task]) -> None:
        """The run, or one of its repeats, is about to answer `todo`, which are among its `tasks`."""

    def second_try_began(self, todo: list[Task]) -> None:
        """`todo` are about to be answered again. Every task is finished, so the run can be submitted."""

    def second_try_ended(self) -> None:
        """The second try is over, or has been stopped."""

    def event(self, event: Event) -> None:
        """A task's trace has a new event. This is called from the thread that answers the task."""

    def finished(self, task: Task, row: Row | None) -> None:
        """A task has ended. `row` is None if it was skipped."""

    def announce(self, text: str) -> None:
        """There is something to tell the user about the run as a whole."""

    def warn(self, text: str) -> None:
        """The tasks have a flaw. Each repeat may give the same warning."""
