"""What a run does about a free tier that has few requests a day, as Gemini's strong models have.

Only our own agent, in this process, rations them (agent/models/ration.py). For any other, this does nothing.
"""

from typing import TYPE_CHECKING

from agent.runtime.solver import Solver

if TYPE_CHECKING:
    from agent.models.ration import Ration


def share_between(agent: Solver, questions: int) -> None:
    """Have today's free requests shared equally between this many questions, which are about to be asked."""
    ration = _ration_of(agent)
    if ration:
        ration.expect(questions)


def has_spare(agent: Solver) -> bool:
    """Whether enough free requests are left today for a second look at an answer."""
    ration = _ration_of(agent)
    return ration is not None and ration.has_spare()


def _ration_of(agent: Solver) -> "Ration | None":
    # A test for GaiaAgent would load smolagents, which a run of someone else's agent does not need.
    model = getattr(agent, "model", None)
    if model is None or agent.settings.solver != "agent":
        return None
    ration: Ration = model.router.ration
    return ration
