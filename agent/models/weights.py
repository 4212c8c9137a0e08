"""Downloads the embedded model's weights and quantizes them to 4 bits. Both happen once."""

import contextlib
import shutil
import subprocess
import sys
from collections.abc import Callable
from importlib import metadata
from pathlib import Path

from filelock import FileLock

from common import move
from settings import Settings

_MODEL_FILES = ["*.json", "*.safetensors", "*.model", "*.txt", "*.jinja"]
# In a process of its own: it holds the interpreter's lock for minutes, and takes twice the memory.
# Left to itself, mistral.rs would read the weights as 32-bit numbers, which doubles that again.
_QUANTIZE = (
    "import sys; from mistralrs import ModelDType, Runner, Which; "
    "Runner(Which.Plain(sys.argv[1], write_uqff=sys.argv[2], dtype=ModelDType.BF16), "
    "in_situ_quant='Q4K', token_source='none')"
)
_SMALLEST_REPORTED_BYTES = 2**20
_PERCENT_STEP = 5


def quantized_folder(model: str, settings: Settings, tell: Callable[[str], None]) -> Path:
    """Return the folder of the 4-bit model. The first call makes it, and reports its progress to `tell`.

    `model` is an id on the Hub, or a folder.
    """
    from huggingface_hub import cached_assets_path

    cache = cached_assets_path("gaia-agent", namespace=model)
    folder = cache / f"q4k-{metadata.version('mistralrs')}"
    with FileLock(cache / "lock"):
        if not folder.exists():
            source = model if Path(model).is_dir() else _download(model, settings, tell)
            tell(f"Quantizing {model}. This happens once, and takes a few minutes")
            unfinished = cache / "partial"
            _quantize(source, unfinished)
            move(unfinished, folder)
    return folder


def _quantize(source: str, target: Path) -> None:
    """Fill the folder `target` with a 4-bit copy of the model in the folder `source`."""
    shutil.rmtree(target, ignore_errors=True)
    target.mkdir()
    command = [sys.executable, "-P", "-c", _QUANTIZE, source, str(target / "model.uqff")]
    process = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if process.returncode:
        error_lines = process.stderr.strip().splitlines()
        reason = error_lines[-1] if error_lines else "it was killed, probably for lack of memory"
        raise RuntimeError(f"quantizing failed: {reason}")
    for template in Path(source).glob("*.jinja"):
        shutil.copyfile(template, target / template.name)


def _download(model: str, settings: Settings, tell: Callable[[str], None]) -> str:
    """Download a model from the Hub, and return its folder."""
    from huggingface_hub import snapshot_download
    from tqdm.auto import tqdm

    reported_percents: set[int] = set()

    def report(bytes_done: float, bytes_total: float) -> None:
        if bytes_total <= _SMALLEST_REPORTED_BYTES:
            return
        percent = int(bytes_done / bytes_total * 100)
        percent -= percent % _PERCENT_STEP
        if percent not in reported_percents:
            reported_percents.add(percent)
            tell(f"Downloading {model}: {percent}% of {bytes_total / 1e9:.1f} GB")

    class ReportingBar(tqdm):  # type: ignore[type-arg,unused-ignore]
        """The terminal's progress bar, which also tells the page."""

        def update(self, n: float | None = 1) -> None:
            super().update(n)
            with contextlib.suppress(AttributeError, TypeError):  # a bar can be disabled, or have no total
                report(self.n, self.total)

    tell(f"Downloading {model}")
    folder = snapshot_download(
        model,
        allow_patterns=_MODEL_FILES,
        ignore_patterns=["*/*"],
        token=settings.hf_token.get_secret_value() if settings.hf_token else False,
        endpoint=settings.hf_endpoint,
        tqdm_class=ReportingBar,
    )
    return str(folder)
