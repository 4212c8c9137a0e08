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
from pathlib import Path
from typing import Any
from unittest import mock

from agent import GaiaAgent
from agent.runtime.events import Event
from benchmarks import free_tier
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
WORDS = re.findall(r"\w+", "the of harbour ferry council island report season market which during recorded")
missed: list[str] = []


def target(name: str, ours: str, stock: str, met: bool) -> None:
    print(f"{'met   ' if met else 'MISSED'} {name}: ours {ours}; stock {stock}", flush=True)
    missed.extend([name] * (not met))


def site(request: Request) -> object:
    """Page /N/K is the K-th of question N. Each hides a fact in its middle, and ends with a link."""
    base = f"http://{request.headers['Host']}"
    if request.path == "/search":
        number = request.query["q"].split()[-1]
        return {"results": [{"title": "Register", "url": f"{base}/{number}/1", "content": "A register."}] * 8}
    _, number, page = request.path.split("/")
    chance = random.Random(request.path)
    prose = "\n".join(" ".join(chance.choices(WORDS, k=14)) + "." for _ in range(500))
    middle, end = f"\nThe password is key{number}x{page}.\n", f"\nNext: {base}/{number}/{int(page) + 1}\n"
    half = (PAGE_CHARS - len(middle + end)) // 2 - 100
    return Reply(
        (prose[:half] + middle + prose[-half:] + end).encode(), headers={"Content-Type": "text/plain"}
    )


def step(source: str) -> str:
    return f"Thought: the next step.\n<code>\n{source}\n</code>"


def run_ours(questions: list[str], settings: Settings, listener: Listener | None = None) -> list[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        source, folder = Path(scratch, "set.jsonl"), RunFolder(Path(scratch, "run"))
        source.write_text("\n".join(json.dumps({"question": question}) for question in questions))
        settings = settings.but(runs_dir=Path(scratch))
        Run(folder, RunOptions(source=str(source)), listener).execute(settings)
        return list(folder.rows().values())


def context(web: Server) -> None:
    pages = [step(f"print(read('{web.url}/0/{page}'))") for page in range(1, 10)]
    done, question = step("final_answer('done')"), "Read the nine pages."

    def requests_of(tokens: int, *then: str) -> list[str]:
        fake = FakeModel(Server, *pages, *then, done)
        GaiaAgent(fake.settings(context_tokens=tokens, allowed_private_hosts=web.host))(question)
        return list(map(text_of, fake.bodies))

    fake = FakeModel(Server, *pages, done)
    stock_agent(fake.url, web.url).run(question)
    stock = [len(text_of(body)) for body in fake.bodies]
    tight = requests_of(6000, step("print(read('output1.txt', find='password'))"))
    total = sum(map(len, tight))
    target("first request, characters", f"{len(tight[0]):,}", f"{stock[0]:,}", len(tight[0]) <= 5000)
    target("nine pages, characters sent", f"{total:,}", f"{sum(stock):,}", total <= sum(stock) / 5)
    reached = "key0x1" in tight[-1].rpartition("Observation:")[2]
    target(
        "a fact from page 1 at the end",
        "found in one step" if reached else "lost",
        "still in its prompt",
        reached,
    )
    shown = [text.rpartition("Observation:")[2] for text in requests_of(200_000)[1:]]
    whole = sum(len(text) > PAGE_CHARS - 300 and "[Cut:" not in text for text in shown)
    target("pages shown whole on a large window", f"{whole} of 9", "never shortens these", whole == 9)


def six_steps(body: dict[str, Any]) -> str:
    """Searches, follows four links, and answers, using only what the request shows."""
    text = text_of(body)
    number = re.findall(r"register (\d+)\?", text)[0]
    replied = any(message["role"] == "assistant" for message in body["messages"])
    last = text.rpartition("Observation:")[2] if replied else ""
    if claim := re.search(r"answered this task with: (\S+)", text):  # the critic reads the last page again
        page = re.findall(r"read\('(\S+)'\)", text)[-1]
        verdict = "SUPPORTED" if claim[1] in last else "UNSUPPORTED: the page does not say so"
        return step(f"final_answer({verdict!r})" if replied else f"print(read({page!r}, find='password'))")
    if found := re.search(r"password is (key\d+x4)", last):
        return step(f"final_answer({found[1]!r})")
    if link := re.search(r"http://127\.0\.0\.1:\d+/\d+/\d+(?![\s\S]*Next: )", last):
        return step(f"print(read({link[0]!r}))")
    return step(f"print(web_search('register {number}'))")


class StrongRequests(Listener):
    """Counts each question's requests to a strong model: for its own steps, and for the critic's."""

    def __init__(self) -> None:
        self.steps, self.checks = Counter[str](), Counter[str]()

    def event(self, event: Event) -> None:
        if event["type"] == "model" and event["model"].endswith(free_tier.STRONG):
            (self.checks if "critic" in event["agent"] else self.steps)[event["task_id"]] += 1


def quotas(web: Server) -> None:
    questions = [f"What is the password on the fourth page of register {number}?" for number in range(20)]
    scale = free_tier.MINUTE / 60
    for provider, models in free_tier.TIERS.items():
        tier, start = free_tier.FreeTier(provider, six_steps), time.monotonic()
        fake = FakeModel(Server, tier, models=list(models))
        local = {"searxng_url": web.url, "search_backends": "searxng", "allowed_private_hosts": web.host}
        with (
            mock.patch("agent.models.pacer.MINUTE", free_tier.MINUTE),
            mock.patch("agent.models.choice.PATIENCE", 10 * scale),
        ):
            rows = run_ours(questions, fake.settings(provider, **local), strong := StrongRequests())
        right = sum(row.prediction == f"key{row.question.split()[-1][:-1]}x4" for row in rows)
        tokens = sum(row.input_tokens + row.output_tokens for row in rows)
        minutes = (time.monotonic() - start) / free_tier.MINUTE
        cost = f"{sum(row.steps for row in rows)} steps, {tokens:,} tokens, {minutes:.0f} scaled minutes"
        ours = f"{right} of 20 ({cost}, refusals {dict(tier.refusals)})"

        fake, stock = FakeModel(Server, free_tier.FreeTier(provider, six_steps)), 0
        for number, question in enumerate(questions):
            with mock.patch("smolagents.models.RETRY_WAIT", free_tier.MINUTE):
                agent = stock_agent(fake.url, web.url, next(iter(models)))
            agent.model.client.max_retries = 0  # its waits cannot be scaled
            try:
                stock += agent.run(question) == f"key{number}x4"
            except Exception:
                if fake.script[0].refusals["429 RPD"]:
                    break  # no later question can succeed today
        target(f"six-step questions on {provider}'s free limits", ours, f"{stock} of 20", right == 20)
        if provider == "google":
            served = f"{len(strong.steps)} planned and {len(strong.checks)} checked"
            served += f", in {strong.steps.total() + strong.checks.total()} requests"
            target("of those, with a strong model", served, "has no check", len(strong.checks) == 20)


def speed(web: Server) -> None:
    def three_steps(body: dict[str, Any]) -> str:
        time.sleep(1)
        taken = sum(message["role"] == "assistant" for message in body["messages"])
        return step(f"print({taken})" if taken < 2 else "final_answer('done')")

    questions, fake = [f"Question {number}?" for number in range(20)], FakeModel(Server, three_steps)
    start = time.monotonic()
    assert all(row.prediction == "done" for row in run_ours(questions, fake.settings()))
    ours, start = time.monotonic() - start, time.monotonic()
    agent = stock_agent(fake.url)
    assert all(agent.run(question) == "done" for question in questions)
    stock = time.monotonic() - start
    target(
        "20 questions of three 1 s calls",
        f"{ours:.1f} s ({stock / ours:.1f}×)",
        f"{stock:.1f} s",
        stock / ours >= 6,
    )

    def milliseconds_a_step(run: Any) -> float:
        """Between the second request and the last, so start-up is left out and the fake's own time is in."""
        times: list[float] = []

        def reply(body: dict[str, Any]) -> str:
            times.append(time.monotonic())
            return step(f"print({len(times)})" if len(times) < 42 else "final_answer('done')")

        run(FakeModel(Server, reply))
        return (times[-1] - times[1]) / (len(times) - 2) * 1000

    ours = milliseconds_a_step(lambda fake: run_ours(["Count."], fake.settings(agent_max_steps=50)))
    stock = milliseconds_a_step(lambda fake: stock_agent(fake.url, max_steps=50).run("Count."))
    target("overhead for each step", f"{ours:.1f} ms", f"{stock:.1f} ms", ours < 20)


if __name__ == "__main__":
    for part in (context, quotas, speed):
        if part.__name__ in sys.argv or not sys.argv[1:]:
            part(Server(site))
    sys.exit(bool(missed))
