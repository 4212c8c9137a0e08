"""A small model inside this process, for trying the flow with no key. weights.py fetches it."""

import atexit
import contextlib
import ctypes
import os
import re
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import psutil

from agent.models.faults import ModelError, classify
from agent.models.messages import Completion, Json
from agent.models.weights import quantized_folder
from agent.runtime.limits import Limits, Paused
from agent.task import Usage
from common import wait
from settings import Settings

COST = "Its first use downloads 6.2 GB and needs 8 GB of memory."
NOTICE = (
    "The embedded model is for trying the flow. It is far too weak to earn the certificate: "
    f"add a free key, such as GOOGLE_API_KEY or GROQ_API_KEY. {COST}"
)
MAX_GROWTH_MB = 1500
"""The model is loaded again once the process has grown by this much."""
STEP_GRAMMAR = r"```python\n( *[^\s#`][^\n`]*\n\n?){0,24} *(print|final_answer)\([^\n`]*\)\n```"
"""One block of code, without comment lines, whose last line prints or answers."""
_LOOP = re.compile(r"(?P<once>.{16,}?)(?P=once){3}\Z", re.DOTALL)
"""A reply that ends in the same text four times over would go on so until it is cut off."""
_LOOP_CHARS = 1000
_FREE_TEMPERATURE = 0.7
_MOST_ERROR_CHARS = 300


@dataclass(frozen=True)
class _LoadedModel:
    runner: Any
    megabytes: int
    """The process's size once it was loaded."""


_loaded: dict[str, _LoadedModel] = {}
_generating = threading.Lock()
atexit.register(_generating.acquire, timeout=5)  # Python aborts if a token arrives while it shuts down
_working_for: set[Limits] = set()
"""Holds the limits of the attempt whose request the model is working on."""


def chat(body: Json, settings: Settings, limits: Limits, tell: Callable[[str], None]) -> Completion:
    """Return the reply to a chat request. With "stop" in `body` it is a step, and follows STEP_GRAMMAR.

    A "grammar" in `body` replaces that one, and None leaves the reply free. `tell` gets news for the user.
    """
    if "tools" in body:
        raise ModelError(
            "The embedded model does not take declared tools. Use a CodeAgent, "
            "or add a key such as GOOGLE_API_KEY."
        )
    given_up = threading.Event()

    def generate_in_turn() -> Completion:
        with contextlib.ExitStack() as turn:
            with limits.clock_stopped():
                turn.enter_context(_generating)
                limits.check()
                runner = _runner(body["model"], settings, tell)
            _working_for.add(limits)
            turn.callback(_working_for.discard, limits)
            return _generate(runner, body, given_up)

    try:
        # Reading an earlier prompt cannot be interrupted, and that time counts as this question's.
        wait(lambda: limits not in _working_for, check=limits.check)
        return limits.call(generate_in_turn)
    finally:
        given_up.set()


def _generate(runner: Any, body: Json, given_up: threading.Event) -> Completion:
    """Collect the reply as it streams, until it ends, repeats itself or is no longer wanted."""
    text = ""
    cut_off = False
    usage = Usage()
    try:
        for chunk in runner.send_chat_completion_request(_request(body)):
            choice = chunk.choices[0]
            text += choice.delta.content or ""
            cut_off = choice.finish_reason == "length"
            if chunk.usage:
                usage = Usage(chunk.usage.prompt_tokens, chunk.usage.completion_tokens)
            loop = _LOOP.search(text[-_LOOP_CHARS:])
            if loop:
                text = text.removesuffix(loop[0]) + loop["once"]
            if loop or given_up.is_set():
                break
    except ValueError as error:
        raise classify(400, {}, str(error)) from None
    return Completion(text, cut_off=cut_off, usage=usage)


def _request(body: Json) -> Any:
    """Convert a request's body to mistral.rs's kind of request."""
    from mistralrs import ChatCompletionRequest

    usual_grammar = STEP_GRAMMAR if "stop" in body else None
    grammar = body.get("grammar", usual_grammar)
    if grammar:
        ending: Json = {"grammar": grammar, "grammar_type": "regex"}
    else:
        ending = {"stop_seqs": body.get("stop")}
    return ChatCompletionRequest(
        model="default",
        messages=_with_example_turns(body["messages"]),
        max_tokens=body["max_tokens"],
        temperature=body.get("temperature", _FREE_TEMPERATURE),
        enable_thinking=False,  # it would take minutes on a CPU
        stream=True,
        **ending,
    )


def _with_example_turns(messages: list[Json]) -> list[Json]:
    """Split the system message into turns, at its [user] and [assistant] lines.

    The examples travel inside the system message because that is never shortened.
    """
    first, *later = messages
    if first["role"] != "system":
        return messages
    instructions, *examples = re.split(r"\n\[(user|assistant)\]\n", first["content"])
    roles = examples[::2]
    texts = examples[1::2]
    turns = [{"role": "system", "content": instructions}]
    for role, text in zip(roles, texts, strict=True):
        turns.append({"role": role, "content": text})
    return turns + later


def _runner(model: str, settings: Settings, tell: Callable[[str], None]) -> Any:
    """Return mistral.rs's runner for the model, after loading it if need be."""
    if model not in _loaded:
        _load(model, settings, tell)
        tell(f"{model} is loaded. A step takes a while on a CPU")
    elif _megabytes() - _loaded[model].megabytes > MAX_GROWTH_MB:
        # On a CPU, mistral.rs keeps every request's cache for good. Only loading it again frees them.
        _load(model, settings, tell)
    return _loaded[model].runner


def _load(model: str, settings: Settings, tell: Callable[[str], None]) -> None:
    """Load the model in place of any other. Raise Paused if that fails."""
    _loaded.clear()
    os.environ.setdefault("RUST_LOG", "error")
    try:
        from mistralrs import Runner, Which

        folder = quantized_folder(model, settings, tell)
        weight_files = sorted(str(path) for path in folder.glob("*.uqff"))
        which: Any = Which.Plain(str(folder), from_uqff=weight_files)
        runner = Runner(which, token_source="none")
        _loaded[model] = _LoadedModel(runner, _megabytes())
    except Exception as error:
        reason = " ".join(str(error).split())[:_MOST_ERROR_CHARS]
        raise Paused(
            f"The embedded model {model} could not be loaded: {reason}. Check EMBEDDED_MODEL and the "
            "connection, or add a key such as GOOGLE_API_KEY."
        ) from None


def _megabytes() -> int:
    """Return the process's memory, after asking glibc to hand back what has been freed."""
    with contextlib.suppress(AttributeError, OSError, TypeError):
        ctypes.CDLL(None).malloc_trim(0)
    return psutil.Process().memory_info().rss // 2**20
