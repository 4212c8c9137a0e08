"""A small model inside this process, for trying the flow with no key. Downloaded and quantized once."""

import atexit
import contextlib
import ctypes
import os
import re
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

import psutil
from filelock import FileLock

from agent.models.client import Json
from agent.models.faults import classify
from agent.models.messages import Completion
from agent.runtime.limits import POLL_SECONDS, Limits, Paused
from common import move
from settings import Settings

NOTICE = (
    "The embedded model is for trying the flow. It is far too weak to earn the certificate: "
    "add a free key, such as GOOGLE_API_KEY or GROQ_API_KEY. "
    "Its first use downloads 6.2 GB and needs 8 GB of memory."
)
_WEIGHTS = ["*.json", "*.safetensors", "*.model", "*.txt", "*.jinja"]
# In a process of its own: it holds the interpreter's lock for minutes, and takes twice the memory.
# Left to itself, mistral.rs would read the weights as 32-bit numbers, which doubles that again.
_QUANTIZE = (
    "import sys; from mistralrs import ModelDType, Runner, Which; "
    "Runner(Which.Plain(sys.argv[1], write_uqff=sys.argv[2], dtype=ModelDType.BF16), "
    "in_situ_quant='Q4K', token_source='none')"
)
MAX_GROWTH_MB = 1500
STEP_GRAMMAR = r"```python\n( *[^\s#`][^\n`]*\n\n?){0,24} *(print|final_answer)\([^\n`]*\)\n```"
"""One block of code, without comment lines, whose last line prints or answers."""
_LOOP = re.compile(r"(?s)(.{16,}?)\1{3}\Z")
"""A reply that ends in the same text four times over would go on so until it is cut off."""


@dataclass
class _Loaded:
    runner: Any
    megabytes: int
    """The process's size once it was loaded."""


_loaded: dict[str, _Loaded] = {}
_generating = threading.Lock()
atexit.register(_generating.acquire, timeout=5)  # Python aborts if a token arrives while it shuts down
_working_for: set[Limits] = set()
"""Holds the limits of the attempt whose request the model is working on."""


def chat(body: Json, settings: Settings, limits: Limits, tell: Callable[[str], None]) -> Completion:
    """Return the reply to a chat request. With "stop" in `body` it is a step, and follows STEP_GRAMMAR.

    A "grammar" in `body` replaces that one, and None leaves the reply free.
    """
    given_up = threading.Event()

    def in_turn() -> Completion:
        with contextlib.ExitStack() as turn:
            with limits.clock_stopped():
                turn.enter_context(_generating)
                limits.check()
                runner = _runner(body["model"], settings, tell)
            _working_for.add(limits)
            turn.callback(_working_for.discard, limits)
            return _generate(runner, body, given_up)

    try:
        while limits in _working_for:  # a prompt cannot be interrupted, and its time is this question's
            limits.check()
            time.sleep(POLL_SECONDS)
        return limits.call(in_turn)
    finally:
        given_up.set()


def _generate(runner: Any, body: Json, given_up: threading.Event) -> Completion:
    from mistralrs import ChatCompletionRequest

    completion, grammar = Completion(), body.get("grammar", STEP_GRAMMAR if "stop" in body else None)
    try:
        request = ChatCompletionRequest(
            model="default",
            messages=_with_example_turns(body["messages"]),
            max_tokens=body["max_tokens"],
            temperature=body.get("temperature", 0.7),
            stop_seqs=None if grammar else body.get("stop"),
            grammar=grammar,
            grammar_type="regex" if grammar else None,
            enable_thinking=False,  # it would take minutes on a CPU
            stream=True,
        )
        for chunk in runner.send_chat_completion_request(request):
            completion.text += chunk.choices[0].delta.content or ""
            completion.cut_off = chunk.choices[0].finish_reason == "length"
            if chunk.usage:
                completion.input_tokens = chunk.usage.prompt_tokens
                completion.output_tokens = chunk.usage.completion_tokens
            if loop := _LOOP.search(completion.text[-1000:]):
                completion.text = completion.text.removesuffix(loop[0]) + loop[1]
            if loop or given_up.is_set():
                break
    except ValueError as error:
        raise classify(400, {}, str(error)) from None
    return completion


def _with_example_turns(messages: list[Json]) -> list[Json]:
    """Split the system message at its [user] and [assistant] lines. As one message it is never shortened."""
    if messages[0]["role"] != "system":
        return messages
    parts = ["system", *re.split(r"\n\[(user|assistant)\]\n", messages[0]["content"])]
    turns = [{"role": role, "content": text} for role, text in zip(parts[::2], parts[1::2], strict=True)]
    return turns + messages[1:]


def _runner(model: str, settings: Settings, tell: Callable[[str], None]) -> Any:
    # On a CPU, mistral.rs keeps every request's cache for good. Only loading it again frees them.
    first = model not in _loaded
    if first or _megabytes() - _loaded[model].megabytes > MAX_GROWTH_MB:
        _loaded.clear()
        os.environ.setdefault("RUST_LOG", "error")
        try:
            from mistralrs import Runner, Which

            folder = _quantized(model, settings, tell)
            which: Any = Which.Plain(str(folder), from_uqff=sorted(map(str, folder.glob("*.uqff"))))
            runner = Runner(which, token_source="none")
            _loaded[model] = _Loaded(runner, _megabytes())
        except Exception as error:
            reason = " ".join(str(error).split())[:300]
            raise Paused(
                f"The embedded model {model} could not be loaded: {reason}. Check EMBEDDED_MODEL and the "
                "connection, or add a key such as GOOGLE_API_KEY."
            ) from None
    if first:
        tell(f"{model} is loaded. A step takes a while on a CPU")
    return _loaded[model].runner


def _megabytes() -> int:
    """Return the process's memory, after asking glibc to hand back what has been freed."""
    with contextlib.suppress(AttributeError, OSError, TypeError):
        ctypes.CDLL(None).malloc_trim(0)
    return psutil.Process().memory_info().rss // 2**20


def _quantized(model: str, settings: Settings, tell: Callable[[str], None]) -> Path:
    """Return the folder of the 4-bit model. The first call downloads and quantizes it."""
    from huggingface_hub import cached_assets_path

    cache = cached_assets_path("gaia-agent", namespace=model)
    folder, partial = cache / f"q4k-{metadata.version('mistralrs')}", cache / "partial"
    with FileLock(cache / "lock"):
        if not folder.exists():
            source = model if Path(model).is_dir() else _download(model, settings, tell)
            tell(f"Quantizing {model}. This happens once, and takes a few minutes")
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            command = [sys.executable, "-P", "-c", _QUANTIZE, source, str(partial / "model.uqff")]
            done = subprocess.run(command, capture_output=True, text=True, errors="replace")
            if done.returncode:
                last = (done.stderr.strip().splitlines() or ["it was killed, probably for lack of memory"])[
                    -1
                ]
                raise RuntimeError(f"quantizing failed: {last}")
            for template in Path(source).glob("*.jinja"):
                shutil.copyfile(template, partial / template.name)
            move(partial, folder)
    return folder


def _download(model: str, settings: Settings, tell: Callable[[str], None]) -> str:
    from huggingface_hub import snapshot_download
    from tqdm.auto import tqdm

    told: set[int] = set()

    class Progress(tqdm):  # type: ignore[type-arg,unused-ignore]
        """The terminal's bar, which also tells the page."""

        def update(self, n: float | None = 1) -> None:
            super().update(n)
            with contextlib.suppress(AttributeError, TypeError):
                if self.total > 2**20 and (percent := int(self.n / self.total * 20) * 5) not in told:
                    told.add(percent)
                    tell(f"Downloading {model}: {percent}% of {self.total / 1e9:.1f} GB")

    tell(f"Downloading {model}")
    return str(
        snapshot_download(
            model,
            allow_patterns=_WEIGHTS,
            ignore_patterns=["*/*"],
            token=settings.hf_token.get_secret_value() if settings.hf_token else False,
            endpoint=settings.hf_endpoint,
            tqdm_class=Progress,
        )
    )
