"""The process that runs someone else's agent: a line of JSON comes in for each question, and one goes out.

external.py starts it, perhaps with an older Python in another environment. So this folder uses only the
standard library, and imports nothing else of ours.
"""

from __future__ import annotations

import asyncio
import inspect
import json
import os
import queue
import threading
import traceback
from pathlib import Path
from typing import IO, Any

from . import counting, lifetime
from .loading import is_instance_of, load

_STDIN = 0
_STDOUT = 1
_STDERR = 2
_COUNTS = (
    "steps",
    "tool_calls",
    "input_tokens",
    "output_tokens",
    "cached_tokens",
    "reasoning_tokens",
    "cost",
)
"""What an agent may return beside its answer."""


def main(target: str) -> None:
    """Have the agent that `module:callable` names answer each request, until the run ends."""
    lifetime.tie_children_to_this_process()
    incoming, outgoing = _take_over_pipes()
    requests: queue.Queue[bytes] = queue.Queue()
    threading.Thread(target=_listen, args=(incoming, requests), daemon=True).start()
    loop = asyncio.new_event_loop()
    asyncio.set_event_loop(loop)
    while True:
        request = json.loads(requests.get())
        reply = _reply(target, request, loop)
        print(json.dumps(reply, default=str), file=outgoing, flush=True)


def _take_over_pipes() -> tuple[IO[bytes], IO[str]]:
    """Return private copies of stdin and stdout, so that what the agent prints cannot pass for a reply."""
    incoming = os.fdopen(os.dup(_STDIN), "rb")
    outgoing = os.fdopen(os.dup(_STDOUT), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), _STDIN)
    os.dup2(_STDERR, _STDOUT)
    return incoming, outgoing


def _listen(pipe: IO[bytes], requests: queue.Queue[bytes]) -> None:
    """Queue the requests. The pipe closes when the run ends, even if it is killed."""
    for line in pipe:
        requests.put(line)
    lifetime.end_with_children()


def _reply(target: str, request: dict[str, Any], loop: asyncio.AbstractEventLoop) -> dict[str, Any]:
    """Return the answer or the error, with what the agent used. An empty request only loads the agent."""
    tally = counting.Tally()
    try:
        agent = load(target)
        if not request:
            return {}
        with counting.smolagents_into(tally):
            returned = _call(agent, request)
            if inspect.isawaitable(returned):
                returned = loop.run_until_complete(returned)
        reply = _as_reply(returned)
    except (Exception, SystemExit) as error:
        _print_their_frames(error)
        reply = {"error": f"{type(error).__name__}: {error}"}
    return {**tally.known_counts(), **reply}  # the agent's own counts win


def _call(agent: Any, request: dict[str, Any]) -> Any:
    """Call the agent with the arguments that it names. Any other file is named in the question."""
    files = request["files"]
    offered = {"file_path": None, "file_paths": files, **request["named"]}
    if files:
        offered["file_path"] = files[0]
    parameters = inspect.signature(agent).parameters
    arguments = {name: value for name, value in offered.items() if name in parameters}

    if "file_paths" in arguments:
        other_files = []
    elif "file_path" in arguments:
        other_files = files[1:]
    else:
        other_files = files
    question = request["question"]
    for path in other_files:
        question += f"\n\nAttached file: {path}"
    return agent(question, **arguments)


def _as_reply(returned: Any) -> dict[str, Any]:
    """Return the answer as text, with any counts, given an answer or a dict that has an `answer`."""
    if is_instance_of(returned, "RunResult"):  # smolagents', with return_full_result=True
        returned = returned.output
    if not (isinstance(returned, dict) and "answer" in returned):
        returned = {"answer": returned}
    reply = {name: returned[name] for name in _COUNTS if returned.get(name) is not None}
    if returned["answer"] is not None:
        reply["answer"] = str(returned["answer"])
    return reply


def _print_their_frames(error: BaseException) -> None:
    """Print an error's traceback, without the frames of this folder and of Python's import system."""
    frames = []
    for frame in traceback.extract_tb(error.__traceback__):
        is_ours = Path(frame.filename).parent == Path(__file__).parent
        if not (is_ours or frame.filename.startswith("<")):
            frames.append(frame)
    traceback.print_list(frames)
