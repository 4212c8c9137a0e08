"""Everything that the card depends on, as plain values. Their texts are in the page's words already."""

from dataclasses import dataclass, field
from typing import Literal

from ui.state import Glimpse
from ui.submitted import Submitted

Ending = Literal["cut off", "paused", "stopped", "ended"]
"""How a run's last job ended. One that a restart has cut off had no chance to say."""


@dataclass(frozen=True)
class SetUp:
    """What the user has given, and what they must still give. An advice is empty if nothing is lacking."""

    model: Literal["ready", "weak", "refused", "missing"] = "ready"
    """Only a missing model keeps a run from starting. The check that calls a key refused may be wrong."""
    model_advice: str = ""
    is_embedded: bool = False
    name_advice: str = ""
    """What a submission lacks: the username, or the link to the code."""
    name_field: str = "username"
    token_advice: str = ""
    limit: int | None = None


@dataclass(frozen=True)
class StoredRun:
    """The run in the source's folder. With no run there, every count is 0."""

    total: int = 0
    answered: int = 0
    finished: int = 0
    """The questions that have an answer, or have failed for a reason of their own."""
    available: int = 0
    """The questions of the whole set."""
    doubtful: int = 0
    without_file: int = 0
    outdated: int = 0
    """The answers that were given before their question or file changed."""
    totals: str = ""
    ending: Ending = "ended"
    has_second_try_left: bool = False
    damage: str = ""
    other_answerer: str = ""
    """Why the present agent or model may not add to the run."""
    has_earlier: bool = False
    """Whether a run was set aside from this place."""


@dataclass(frozen=True)
class Going:
    """The job that is running."""

    submits: bool = False
    is_stopping: bool = False
    second_try_total: int = 0
    second_try_done: int = 0
    seconds_so_far: float = 0
    seconds_left: float | None = None
    requests_left: dict[str, int] = field(default_factory=dict)
    notice: str = ""


@dataclass(frozen=True)
class Problem:
    """What ended the last job early, and has not been put right since."""

    kind: Literal["quota", "key", "login", "paused", "course", "failed"]
    text: str


@dataclass(frozen=True)
class Facts:
    """One user's Run tab at one moment."""

    source: str = "course"
    setup: SetUp = field(default_factory=SetUp)
    run: StoredRun = field(default_factory=StoredRun)
    going: Going | None = None
    problem: Problem | None = None
    submitted: Submitted = field(default_factory=Submitted)
    news: tuple[str, ...] = ()
    """What the run has said of itself, and how its next answers would be made differently."""
    loss: str = ""
    """What a Space has lost of the user's runs, or is about to."""
    keeping: str = ""
    """How long a Space keeps them."""
    glimpse: Glimpse | None = None
    """What the browser is to remember of them."""

    @property
    def questions_left(self) -> int:
        """How many of the questions that were asked for are not finished."""
        wanted = max(self.run.available, self.run.total)
        if self.setup.limit:
            wanted = min(wanted, self.setup.limit)
        return max(0, wanted - self.run.finished)

    @property
    def is_complete(self) -> bool:
        """Whether there are answers, and every question that was asked for is finished."""
        return self.run.answered > 0 and not self.questions_left

    @property
    def has_work(self) -> bool:
        """Whether a run would answer anything: it also retries what has failed, paused or lacked its file."""
        run = self.run
        if not self.is_complete or self.problem or run.has_second_try_left:
            return True
        return run.answered < run.total or run.without_file > 0 or run.outdated > 0

    @property
    def can_run(self) -> bool:
        """Whether questions can be answered, once any job that is going has ended."""
        return self.setup.model != "missing" and not self.run.other_answerer and not self.run.damage

    @property
    def can_run_and_submit(self) -> bool:
        is_hopeless = self.setup.is_embedded and self.source == "course"
        return self.can_run and not self.setup.name_advice and not is_hopeless

    @property
    def can_submit(self) -> bool:
        return self.run.answered > 0 and not self.setup.name_advice
