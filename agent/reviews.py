"""Second looks at an answer's substance. Each is a stage, and returns an objection or None."""

import re
from collections.abc import Callable

from agent.code_agent import Solver
from agent.prompts import render
from agent.task import Answer
from settings import Stage


def crosscheck(solver: Solver, answer: Answer, round_: int) -> str | None:
    return render("crosscheck") if round_ == 0 and re.fullmatch(r"-?\d+(\.\d+)?", answer.text) else None


def citations(solver: Solver, answer: Answer, round_: int) -> str | None:
    """A URL counts as read once a tool has been given it. Seeing it in search results is not enough."""
    cited = [url.rstrip(".,;:)") for url in re.findall(r"https?://[^\s<>\"'\]`*]+", answer.note)]
    used = " ".join(answer.evidence)
    unread = [url for url in cited if url.split("://")[1].split("#")[0].rstrip("/") not in used]
    return f"You cite {', '.join(unread)} without having read it. Read it and check." if unread else None


def critic(solver: Solver, answer: Answer, round_: int) -> str | None:
    verdict = solver.ask(solver.turns(render("critic", answer=answer.text))).text
    doubt = re.search(r"(?s)\b(?:UN|NOT )SUPPORTED\W*(.*)", verdict)
    return f"A reviewer doubts it: {doubt[1][:600] or 'the evidence is too thin.'}" if doubt else None


REVIEWS: dict[Stage, Callable[[Solver, Answer, int], str | None]] = {
    "crosscheck": crosscheck,
    "citations": citations,
    "critic": critic,
}
