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
from pathlib import Path

from agent import GaiaAgent
from benchmarks.hard_questions import questions, site
from benchmarks.stock import stock_agent
from scoring import gaia_match
from settings import Settings
from tests.fakes.server import Server

STEP_SECONDS = 120  # for both, since all the questions share the machine
Outcome = tuple[str, int, int]
"""The answer, the steps and the input tokens."""


def ours(url: str, model: str, web: Server, question: str, files: list[Path]) -> Outcome:
    local = {"searxng_url": web.url, "search_backends": "searxng", "allowed_private_hosts": web.host}
    patient = {
        "model_timeout_seconds": 900,
        "question_timeout_seconds": 7200,
        "step_timeout_seconds": STEP_SECONDS,
    }
    result = GaiaAgent(Settings(openai_base_url=url, openai_model=model, **local, **patient)).run(
        question, files
    )
    return result.answer or str(result.error), result.steps, result.input_tokens


def stock(url: str, model: str, web: Server, question: str, files: list[Path]) -> Outcome:
    agent = stock_agent(
        url,
        web.url,
        model,
        additional_authorized_imports=["*"],
        executor_kwargs={"timeout_seconds": STEP_SECONDS},
    )
    task = question + "".join(f"\nAttached file: {file}" for file in files) + "\nGive only the answer itself."
    try:
        answer = str(agent.run(task))
    except Exception as error:
        answer = f"({type(error).__name__})"
    return answer, agent.step_number - 1, agent.monitor.get_total_token_counts().input_tokens


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("harness", choices=("ours", "stock"))
    parser.add_argument("url")
    parser.add_argument("--model", default="relay")
    arguments, asked = parser.parse_args(), questions()
    answer = {"ours": ours, "stock": stock}[arguments.harness]
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.chdir(folder),
        contextlib.closing(Server(site)) as web,
    ):
        if arguments.harness == "stock":  # what its code installs stays out of this environment
            os.environ["PIP_TARGET"] = folder
            sys.path.append(folder)

        def run(question: str, attachments: dict[str, bytes], _: object) -> Outcome:
            for name, content in attachments.items():
                Path(name).write_bytes(content)
            return answer(arguments.url, arguments.model, web, question, list(map(Path, attachments)))

        with ThreadPoolExecutor(len(asked)) as pool:
            outcomes = list(pool.map(run, *zip(*asked, strict=True)))
    right = [gaia_match(outcome[0], str(truth)) for outcome, (*_, truth) in zip(outcomes, asked, strict=True)]
    for number, (given, steps, tokens) in enumerate(outcomes):
        verdict = "right" if right[number] else "WRONG"
        print(f"{number + 1:2} {verdict} {steps:3} steps {tokens:7,} tokens  {given[:60]}")
    steps, tokens = (sum(outcome[column] for outcome in outcomes) for column in (1, 2))
    print(f"{sum(right)} of {len(right)} right, in {steps} steps and {tokens:,} input tokens")


if __name__ == "__main__":
    main()
