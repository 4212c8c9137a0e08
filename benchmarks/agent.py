"""Context, quotas and speed, beside stock smolagents: python -m benchmarks.agent [context|quotas|speed]

The model is a script on a loopback server, so this measures the harness and no accuracy.
"""

import json
import random
import re
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest import mock

from agent import GaiaAgent
from agent.runtime.events import Event
from benchmarks import free_tier, loopback
from benchmarks.stock import stock_agent
from harness.listener import Listener
from harness.options import RunOptions
from harness.running import Run
from harness.store.records import Row
from harness.store.run_folder import RunFolder
from settings import Settings
from tests.fakes.model import FakeModel, text_of
from tests.fakes.server import Reply, Request, Server

PAGE_CHARS = 40_000
QUESTION_COUNT = 20
TIMED_STEPS = 42
WORDS = "the of harbour ferry council island report season market which during recorded"
LAST_LINK = re.compile(r"http://127\.0\.0\.1:\d+/\d+/\d+(?![\s\S]*Next: )")


@dataclass(frozen=True)
class Comparison:
    """One figure, for our agent and for stock's, and whether ours has met its target."""

    name: str
    ours: str
    stock: str
    met: bool


def site(request: Request) -> object:
    """Page /N/K is the K-th of question N. Each hides a fact in its middle, and ends with a link."""
    base = f"http://{request.headers['Host']}"
    if request.path == "/search":
        number = request.query["q"].split()[-1]
        hit = {"title": "Register", "url": f"{base}/{number}/1", "content": "A register."}
        return {"results": [hit] * 8}

    _, number, page = request.path.split("/")
    chance = random.Random(request.path)
    sentences = [" ".join(chance.choices(WORDS.split(), k=14)) + "." for _ in range(500)]
    prose = "\n".join(sentences)
    fact = f"\nThe password is key{number}x{page}.\n"
    link = f"\nNext: {base}/{number}/{int(page) + 1}\n"
    half = (PAGE_CHARS - len(fact + link)) // 2 - 100
    text = prose[:half] + fact + prose[-half:] + link
    return Reply(text.encode(), headers={"Content-Type": "text/plain"})


def step(source: str) -> str:
    """Return a reply with that code, in a form that both agents read."""
    return f"Thought: the next step.\n<code>\n{source}\n</code>"


def last_observation(request_text: str) -> str:
    return request_text.rpartition("Observation:")[2]


def steps_taken(body: dict[str, Any]) -> int:
    roles = [message["role"] for message in body["messages"]]
    return roles.count("assistant")


def run_ours(questions: list[str], settings: Settings, listener: Listener | None = None) -> list[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch, "set.jsonl")
        source.write_text("\n".join(json.dumps({"question": question}) for question in questions))
        folder = RunFolder(Path(scratch, "run"))
        run = Run(folder, RunOptions(source=str(source)), listener)
        run.execute(settings.but(runs_dir=Path(scratch), second_try="off"))  # second_try.py measures that
        return list(folder.rows().values())


def context(web: Server) -> Iterator[Comparison]:
    """Read nine long pages, and compare what is sent to the model."""
    question = "Read the nine pages."
    read_pages = [step(f"print(read('{web.url}/0/{page}'))") for page in range(1, 10)]
    look_back = step("print(read('output1.txt', find='password'))")
    done = step("final_answer('done')")

    def our_requests(context_tokens: int, script: list[str]) -> list[str]:
        fake = FakeModel(Server, *script)
        GaiaAgent(fake.settings(context_tokens=context_tokens, **loopback.settings_for(web)))(question)
        return [free_tier.whole_text(body) for body in fake.bodies]

    fake = FakeModel(Server, *read_pages, done)
    stock_agent(fake.url, web.url).run(question)
    stock_sizes = [len(text_of(body)) for body in fake.bodies]
    requests = our_requests(6000, [*read_pages, look_back, done])
    our_sizes = [len(text) for text in requests]

    ours = our_sizes[0]
    yield Comparison("first request, characters", f"{ours:,}", f"{stock_sizes[0]:,}", met=ours < 4000)

    ours = sum(our_sizes)
    stock = sum(stock_sizes)
    yield Comparison("nine pages, characters sent", f"{ours:,}", f"{stock:,}", met=ours <= stock / 5)

    found = "key0x1" in last_observation(requests[-1])
    outcome = "found in one step" if found else "lost"
    yield Comparison("a fact from page 1 at the end", outcome, "still in its prompt", met=found)

    whole = 0
    for request in our_requests(200_000, [*read_pages, done])[1:]:
        shown = last_observation(request)
        if len(shown) > PAGE_CHARS - 300 and "[Cut:" not in shown:
            whole += 1
    yield Comparison(
        "pages shown whole on a large window", f"{whole} of 9", "never shortens these", met=whole == 9
    )


def six_steps(body: dict[str, Any]) -> str:
    """Play a model that searches, follows four links and answers, using only what the request shows."""
    return step(next_code(text_of(body), steps_taken(body)))


def next_code(text: str, steps_so_far: int) -> str:
    """Return the code of that model's next step, given the text of its request."""
    observation = last_observation(text) if steps_so_far else ""
    claim = re.search(r"answered this task with: (\S+)", text)
    if claim:  # this is the critic, which reads the last page again
        if not steps_so_far:
            page = re.findall(r"read\('(\S+)'\)", text)[-1]
            return f"print(read({page!r}, find='password'))"
        verdict = "SUPPORTED" if claim[1] in observation else "UNSUPPORTED: the page does not say so"
        return f"final_answer({verdict!r})"

    password = re.search(r"password is (key\d+x4)", observation)
    if password:
        return f"final_answer({password[1]!r})"
    link = LAST_LINK.search(observation)
    if link:
        return f"print(read({link[0]!r}))"
    number = re.findall(r"register (\d+)\?", text)[0]
    return f"print(web_search('register {number}'))"


class StrongRequests(Listener):
    """Counts each question's requests to a strong model: for its own steps, and for the critic's."""

    def __init__(self) -> None:
        self.steps: Counter[str] = Counter()
        self.checks: Counter[str] = Counter()

    def event(self, event: Event) -> None:
        if event["type"] == "model" and event["model"].endswith(free_tier.STRONG):
            counts = self.checks if "critic" in event["agent"] else self.steps
            counts[event["task_id"]] += 1


def quotas(web: Server) -> Iterator[Comparison]:
    """Answer questions of six steps each, under each provider's free limits."""
    answers = {
        f"What is the password on the fourth page of register {number}?": f"key{number}x4"
        for number in range(QUESTION_COUNT)
    }
    for provider, models in free_tier.TIERS.items():
        tier = free_tier.FreeTier(provider, six_steps)
        fake = FakeModel(Server, tier, models=list(models))
        strong = StrongRequests()
        start = time.monotonic()
        with (
            mock.patch("agent.models.pacer.MINUTE", free_tier.MINUTE),
            mock.patch("agent.models.choice.PATIENCE", 10 * free_tier.MINUTE / 60),
        ):
            rows = run_ours(list(answers), fake.settings(provider, **loopback.settings_for(web)), strong)
        minutes = (time.monotonic() - start) / free_tier.MINUTE

        right = sum(row.prediction == answers[row.question] for row in rows)
        steps = sum(row.steps for row in rows)
        tokens = sum(row.usage.tokens for row in rows)
        cost = f"{steps} steps, {tokens:,} tokens, {minutes:.0f} scaled minutes"
        yield Comparison(
            f"six-step questions on {provider}'s free limits",
            ours=f"{right} of {QUESTION_COUNT} ({cost}, refusals {dict(tier.refusals)})",
            stock=f"{right_by_stock(answers, provider, web)} of {QUESTION_COUNT}",
            met=right == QUESTION_COUNT,
        )
        if provider == "google":
            requests = strong.steps.total() + strong.checks.total()
            yield Comparison(
                "of those, with a strong model",
                ours=f"{len(strong.steps)} planned and {len(strong.checks)} checked, in {requests} requests",
                stock="has no check",
                met=len(strong.checks) == QUESTION_COUNT,
            )


def right_by_stock(answers: dict[str, str], provider: str, web: Server) -> int:
    """Return how many questions a stock agent gets right with a day's quota of the provider's first model."""
    tier = free_tier.FreeTier(provider, six_steps)
    fake = FakeModel(Server, tier)
    first_model = next(iter(free_tier.TIERS[provider]))
    right = 0
    for question, answer in answers.items():
        with mock.patch("smolagents.models.RETRY_WAIT", free_tier.MINUTE):
            agent = stock_agent(fake.url, web.url, first_model)
        agent.model.client.max_retries = 0  # its waits cannot be scaled
        try:
            if agent.run(question) == answer:
                right += 1
        except Exception:
            if tier.refusals["429 RPD"]:
                break  # no later question can succeed today
    return right


def three_slow_steps(body: dict[str, Any]) -> str:
    time.sleep(1)
    taken = steps_taken(body)
    if taken < 2:
        return step(f"print({taken})")
    return step("final_answer('done')")


def milliseconds_a_step(run: Callable[[FakeModel], object]) -> float:
    """Time a long question from its second request to its last. That leaves start-up out, and the fake in."""
    times: list[float] = []

    def reply(_body: dict[str, Any]) -> str:
        times.append(time.monotonic())
        if len(times) < TIMED_STEPS:
            return step(f"print({len(times)})")
        return step("final_answer('done')")

    run(FakeModel(Server, reply))
    return (times[-1] - times[1]) / (len(times) - 2) * 1000


def speed(web: Server) -> Iterator[Comparison]:
    """Time many questions with a slow model, and many steps with an instant one."""
    local = loopback.settings_for(web)
    questions = [f"Question {number}?" for number in range(QUESTION_COUNT)]
    slow_model = FakeModel(Server, three_slow_steps)

    start = time.monotonic()
    rows = run_ours(questions, slow_model.settings(**local))
    ours = time.monotonic() - start
    assert all(row.prediction == "done" for row in rows)

    start = time.monotonic()
    agent = stock_agent(slow_model.url)
    assert all(agent.run(question) == "done" for question in questions)
    stock = time.monotonic() - start
    yield Comparison(
        f"{QUESTION_COUNT} questions of three 1 s calls",
        ours=f"{ours:.1f} s ({stock / ours:.1f}×)",
        stock=f"{stock:.1f} s",
        met=stock / ours >= 8,
    )

    ours = milliseconds_a_step(lambda fake: run_ours(["Count."], fake.settings(agent_max_steps=50, **local)))
    stock = milliseconds_a_step(lambda fake: stock_agent(fake.url, max_steps=50).run("Count."))
    yield Comparison("overhead for each step", f"{ours:.1f} ms", f"{stock:.1f} ms", met=ours < 20)


def main() -> None:
    chosen = sys.argv[1:]
    missed = False
    for part in (context, quotas, speed):
        if chosen and part.__name__ not in chosen:
            continue
        for figure in part(Server(site)):
            verdict = "met" if figure.met else "MISSED"
            print(f"{verdict:6} {figure.name}: ours {figure.ours}; stock {figure.stock}", flush=True)
            missed = missed or not figure.met
    sys.exit(missed)


if __name__ == "__main__":
    main()
