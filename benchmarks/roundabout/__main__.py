"""Put 40 roundabout questions to our agent or to stock smolagents. docs/figures.md has the method.

    python -m benchmarks.roundabout download FOLDER
    python -m benchmarks.roundabout ours|stock FOLDER [--half held-out] [--levels 1] [--only ID ...]
    python -m benchmarks.roundabout ours|stock FOLDER --url URL --model NAME [--at-once 5]

Without --url, the model is the embedded one. A URL's key is BENCHMARK_API_KEY. Each result is added to a file
as it comes, and a second run goes on where the first one stopped. Tune on the half `tune` only.
The stock agent's code runs in this process, with no sandbox.
"""

import argparse
import contextlib
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import asdict
from pathlib import Path
from urllib.parse import urlsplit

from agent.models.router import Router
from agent.models.weights import quantized_folder
from agent.stages.small_model import WORK_SECONDS
from benchmarks.loopback import only_loopback
from benchmarks.roundabout import corpus, questions, results, search, site
from benchmarks.roundabout.agents import AGENTS, CORES, ModelChoice, ModelUnavailable
from benchmarks.roundabout.questions import LabelledQuestion
from benchmarks.roundabout.results import Row
from scoring import gaia_match
from settings import Settings


def download(arguments: argparse.Namespace) -> None:
    pages = arguments.folder / site.PAGES
    corpus.download(pages, arguments.origin)
    count = search.build_index(pages, arguments.folder / site.INDEX)
    print(f"{count:,} pages and files are in {pages}")


def measure(arguments: argparse.Namespace) -> None:
    if not (arguments.folder / site.INDEX).exists():
        sys.exit(f"{arguments.folder} has no corpus. Run the download command first.")
    chosen = _chosen_questions(arguments)
    model = _model(arguments)
    file = (
        arguments.out or arguments.folder / "results" / f"{arguments.command}-{Path(model.name).name}.jsonl"
    )

    done = results.load(file)
    waiting = [question for question in chosen if question.id not in done]
    if waiting and not model.url:
        quantized_folder(model.name, Settings.load(), print)  # while the Hub can still be reached
    for row in answer_all(waiting, arguments.command, model, arguments.folder, arguments.at_once):
        results.append(file, row)
        print(results.one_line(row), flush=True)

    done = results.load(file)
    rows = [done[question.id] for question in chosen if question.id in done]
    print(f"\n{len(rows)} of {len(chosen)} questions have a result in {file}\n{results.summary(rows)}")


def answer_all(
    waiting: list[LabelledQuestion], agent: str, model: ModelChoice, folder: Path, at_once: int
) -> Iterator[Row]:
    """Yield each question's row as it ends. One whose model could not be reached has none."""
    with (
        tempfile.TemporaryDirectory() as attachments,  # apart from the corpus, which is only to be searched
        contextlib.closing(site.serve(folder)) as web,
        only_loopback(urlsplit(model.url).hostname),
    ):

        def answer(question: LabelledQuestion) -> Row | None:
            files = []
            if question.attachment:
                files.append(Path(shutil.copy(folder / site.PAGES / question.attachment, attachments)))
            cpu_start = time.process_time()
            try:
                outcome = AGENTS[agent](model, web, question.text, files)
            except ModelUnavailable as reason:
                print(f"{question.id} is left for the next run: {reason}", flush=True)
                return None
            cpu_seconds = None
            if not model.url:
                cpu_seconds = round(time.process_time() - cpu_start)
            return {
                "id": question.id,
                "level": question.level,
                "needs_search": bool(question.sources),
                "right": gaia_match(outcome.answer, question.answer),
                "cpu_seconds": cpu_seconds,
                **asdict(outcome),
            }

        yield from filter(None, _as_they_end(answer, waiting, at_once))


def _as_they_end(
    answer: Callable[[LabelledQuestion], Row | None], waiting: list[LabelledQuestion], at_once: int
) -> Iterator[Row | None]:
    if at_once == 1:  # in this thread, where Ctrl-C stops it at once
        yield from map(answer, waiting)
        return
    pool = ThreadPoolExecutor(at_once)
    try:
        for future in as_completed([pool.submit(answer, question) for question in waiting]):
            yield future.result()
    finally:
        pool.shutdown(cancel_futures=True)


def _chosen_questions(arguments: argparse.Namespace) -> list[LabelledQuestion]:
    chosen = [question for question in questions.half(arguments.half) if question.level in arguments.levels]
    if not arguments.only:
        return chosen
    by_id = {question.id: question for question in chosen}
    unknown = [name for name in arguments.only if name not in by_id]
    if unknown:
        sys.exit(f"Not in that half and those levels: {', '.join(unknown)}. They have {', '.join(by_id)}.")
    return [by_id[name] for name in arguments.only]


def _model(arguments: argparse.Namespace) -> ModelChoice:
    if arguments.url:
        return ModelChoice(arguments.url, arguments.model or "relay", arguments.cpu_seconds)
    if arguments.at_once > 1:
        sys.exit("The embedded model takes one question at a time. Leave out --at-once, or give --url.")
    usual_name = Router(Settings(llm_provider="embedded")).main().model
    return ModelChoice("", arguments.model or usual_name, arguments.cpu_seconds)


def main(command_line: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("command", choices=["download", *AGENTS])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--origin", default=corpus.GITHUB, help="or a folder of clones named owner+name")
    parser.add_argument("--half", choices=questions.HALVES, default="tune")
    parser.add_argument("--levels", type=int, nargs="+", default=questions.LEVELS)
    parser.add_argument("--only", nargs="+", metavar="ID")
    parser.add_argument("--url", default="", help="of an OpenAI-compatible API")
    parser.add_argument("--model")
    parser.add_argument("--at-once", type=int, default=1)
    parser.add_argument(
        "--cpu-seconds", type=float, default=WORK_SECONDS * CORES, help="for a question, if embedded"
    )
    parser.add_argument("--out", type=Path, help="the file of results; by default in FOLDER/results")
    arguments = parser.parse_args(command_line)
    if arguments.command == "download":
        download(arguments)
    else:
        measure(arguments)


if __name__ == "__main__":
    main()
