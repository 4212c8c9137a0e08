"""How many questions a run takes at once, if CONCURRENCY is not set."""

from agent.models import capacity
from agent.models.router import Router
from agent.sandbox import shared_memory
from common import MEGABYTE

MOST_QUESTIONS = 20
"""The whole course. Beyond that, search engines and the machine's cores would be the limit."""
_BYTES_FOR_A_QUESTION = 512 * MEGABYTE  # one that reads a table takes about 180 MB, and OCR or a browser more


def by_memory() -> int:
    """Return how many questions fit in the memory that the machine, or its container, has for sandboxes."""
    fitting = shared_memory() // _BYTES_FOR_A_QUESTION
    return max(min(fitting, MOST_QUESTIONS), 1)


def by_model(router: Router) -> int:
    """Return how many questions the model that is in use can keep busy."""
    if router.main().provider.local:
        return 1
    return round(min(capacity.questions_for(router.chat_routes()), MOST_QUESTIONS))
