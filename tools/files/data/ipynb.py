"""Read Jupyter notebooks, without running anything."""

import json
import re
from collections.abc import Iterator
from typing import Any

from tools.files.blocks import Block
from tools.files.input_file import InputFile
from tools.files.text import read_text

_TEXT_FORMS = ("text", "text/plain", "text/markdown", "text/latex", "text/html")  # the best first
_TERMINAL_COLOUR = re.compile(r"\x1b\[[\d;]*m")  # such as ESC[31m, for red
_DEFAULT_REPR = re.compile(r"<[\w.]+ object.*>")  # <IPython.core.display.HTML object>


def read(source: InputFile) -> Iterator[Block]:
    """Yield a notebook's cells and stored outputs."""
    content, _ = read_text(source)
    notebook = json.loads(content)
    cells = []
    for worksheet in notebook.get("worksheets", [notebook]):  # only old notebooks have worksheets
        cells += worksheet["cells"]
    for number, cell in enumerate(cells, 1):
        yield f"[Cell {number}, {cell['cell_type']}]"
        text = "".join(cell.get("source") or cell.get("input") or "")  # a text may be a list of lines
        if cell["cell_type"] == "code":
            yield f"```\n{text}\n```"
        else:
            yield text
        for output in cell.get("outputs", []):
            shown = _TERMINAL_COLOUR.sub("", _output_text(source, output))
            yield f"[Output] {shown.rstrip()}"


def _output_text(source: InputFile, output: dict[str, Any]) -> str:
    """Return an output's error, or else its picture, or else the best of its forms as text."""
    if "ename" in output:
        return f"{output['ename']}: {output.get('evalue', '')}"
    forms = output.get("data", output)
    for suffix in ("png", "jpeg"):
        picture = forms.get(f"image/{suffix}") or forms.get(suffix)
        if picture:
            return source.save_base64_picture("".join(picture), suffix)
    for form in _TEXT_FORMS:
        text = "".join(forms.get(form, ""))
        if text and not _DEFAULT_REPR.fullmatch(text):
            return text
    return ""
