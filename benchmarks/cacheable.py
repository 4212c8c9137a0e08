"""How much of the input a provider could cache, and which facts stay in view: python -m benchmarks.cacheable

The real agent takes 60 steps that each print 12,000 characters. The model is a script on a loopback server,
which calls the tool after 2,000 characters of reasoning, and whose token counts wander as a real tokenizer's
do. Each output hides one fact that the question asks about.
"""

import itertools
import os
import random
import re
import sys
from typing import Any

from agent import GaiaAgent
from agent.models.messages import tokens
from benchmarks import loopback
from benchmarks.free_tier import whole_text
from tests.fakes.model import FakeModel, python
from tests.fakes.server import Server

STEPS = 60
REASONING_CHARS = 2000
LARGE_WINDOW = 128_000
SMALL_WINDOW = 8000
TARGET_SHARE = 0.85  # in the large window
QUESTION = "What is the password in each harbour report?"
WORDS = {
    "prose": "the of harbour ferry council island report season market which during recorded",
    "figures": "harbour report ferry season 1987 402.5 | | 17 tons",
}
PAGE = """
import random
words = random.Random({step}).choices({words!r}.split(), k=4000)
text = "\\n".join(" ".join(words[n : n + 14]) for n in range(0, 4000, 14))
print(text[:6000] + "\\nThe password is " + "key{step}".upper() + ".\\n" + text[-5970:])
"""


def cacheable_share(requests: list[str]) -> float:
    """Return the share of the characters, after the first request, that start like the request before."""
    same_chars = 0
    for pair in itertools.pairwise(requests):
        same_chars += len(os.path.commonprefix(pair))  # noqa: RUF071
    return same_chars / sum(len(text) for text in requests[1:])


def run(window: int, words: str) -> list[str]:
    """Return the text of each request of one long question."""
    chance = random.Random(0)
    step_numbers = itertools.count(1)

    def reply(body: dict[str, Any]) -> object:
        step = next(step_numbers)
        source = "final_answer('done'.lower())"
        if step <= STEPS:
            source = PAGE.format(step=step, words=words).strip()
        reasoning = " ".join(chance.choices(WORDS["prose"].split(), k=400))[:REASONING_CHARS]
        input_tokens = round(tokens(whole_text(body)) * chance.uniform(1, 1.05))
        return python(source, thought="Next step.", reasoning_content=reasoning, usage=(input_tokens, 600))

    fake = FakeModel(Server, reply)
    local = loopback.settings_for(fake.server)
    settings = fake.settings(context_tokens=window, question_timeout_seconds=3600, **local)
    GaiaAgent(settings, max_steps=STEPS + 1)(QUESTION)
    fake.server.close()
    return [whole_text(body) for body in fake.bodies]


def main() -> None:
    missed = False
    for window, kind in ((LARGE_WINDOW, "prose"), (LARGE_WINDOW, "figures"), (SMALL_WINDOW, "prose")):
        requests = run(window, WORDS[kind])
        overall = cacheable_share(requests)
        last_20 = cacheable_share(requests[-21:])
        facts = set(re.findall(r"KEY\d+", requests[-1]))
        chars = sum(len(text) for text in requests)
        print(
            f"{window:,} tokens, {kind}: {overall:.1%} cacheable, {last_20:.1%} in the last 20 requests; "
            f"{len(facts)} of {STEPS} facts in the last; {chars:,} characters sent",
            flush=True,
        )
        if window == LARGE_WINDOW and min(overall, last_20) < TARGET_SHARE:
            missed = True
    sys.exit(missed)


if __name__ == "__main__":
    main()
