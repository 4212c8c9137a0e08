"""Puts the hard questions to our agent or to a stock CodeAgent, with the model at an OpenAI-compatible URL.

python -m benchmarks.relay ours|stock URL [--model NAME]

The stock agent may import anything, so its code runs on this machine with no sandbox.
"""

import argparse
import contextlib
import os
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from agent import GaiaAgent
from agent.task import Usage
from benchmarks import loopback
from benchmarks.hard_questions.questions import HardQuestion, questions
from benchmarks.hard_questions.site import site
from benchmarks.stock import stock_agent
from scoring import gaia_match
from settings import Settings
from tests.fakes.server import Server

STEP_SECONDS = 120  # for both, since all the questions share the machine


@dataclass(frozen=True)
class Outcome:
    answer: str
    steps: int
    usage: Usage


def ours(url: str, model: str, web: Server, question: str, files: list[Path]) -> Outcome:
    settings = Settings(
        openai_base_url=url,
        openai_model=model,
        model_timeout_seconds=900,
        question_timeout_seconds=7200,
        step_timeout_seconds=STEP_SECONDS,
        **loopback.settings_for(web),
    )
    result = GaiaAgent(settings).run(question, files)
    return Outcome(result.answer or str(result.error), result.steps, result.usage)


def stock(url: str, model: str, web: Server, question: str, files: list[Path]) -> Outcome:
    agent = stock_agent(
        url,
        web.url,
        model,
        additional_authorized_imports=["*"],
        executor_kwargs={"timeout_seconds": STEP_SECONDS},
    )
    attachments = "".join(f"\nAttached file: {file}" for file in files)
    try:
        answer = str(agent.run(f"{question}{attachments}\nGive only the answer itself."))
    except Exception as error:
        answer = f"({type(error).__name__})"
    counts = agent.monitor.get_total_token_counts()
    return Outcome(answer, agent.step_number - 1, Usage(counts.input_tokens, counts.output_tokens))


HARNESSES = {"ours": ours, "stock": stock}


def answer_all(asked: list[HardQuestion], harness: str, url: str, model: str) -> list[Outcome]:
    """Put all the questions at once, in a temporary folder that holds their attachments."""
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.chdir(folder),
        contextlib.closing(Server(site)) as web,
    ):
        if harness == "stock":  # what its code installs stays out of this environment
            os.environ["PIP_TARGET"] = folder
            sys.path.append(folder)

        def answer(question: HardQuestion) -> Outcome:
            for name, content in question.attachments.items():
                Path(name).write_bytes(content)
            files = [Path(name) for name in question.attachments]
            return HARNESSES[harness](url, model, web, question.text, files)

        with ThreadPoolExecutor(len(asked)) as pool:
            return list(pool.map(answer, asked))


def show(asked: list[HardQuestion], outcomes: list[Outcome]) -> None:
    right = 0
    for number, (question, outcome) in enumerate(zip(asked, outcomes, strict=True), 1):
        verdict = "WRONG"
        if gaia_match(outcome.answer, str(question.answer)):
            verdict = "right"
            right += 1
        cost = f"{outcome.steps:3} steps {outcome.usage.input_tokens:7,} tokens"
        print(f"{number:2} {verdict} {cost}  {outcome.answer[:60]}")
    steps = sum(outcome.steps for outcome in outcomes)
    tokens = sum(outcome.usage.input_tokens for outcome in outcomes)
    print(f"{right} of {len(asked)} right, in {steps} steps and {tokens:,} input tokens")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("harness", choices=HARNESSES)
    parser.add_argument("url")
    parser.add_argument("--model", default="relay")
    arguments = parser.parse_args()
    asked = questions()
    show(asked, answer_all(asked, arguments.harness, arguments.url, arguments.model))


if __name__ == "__main__":
    main()
