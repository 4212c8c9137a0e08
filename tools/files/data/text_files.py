"""Read plain text, source code, XML, JSON, notebooks and protein structures."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from tools.files.source import Block, Source
from tools.files.text import read_text

_LONG_LINE = 2000
_JSON_TOKEN = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"?|(?<=[}\]],)\s*')
_TEXT_OUTPUTS = ("text", "text/plain", "text/markdown", "text/latex", "text/html")
_TERMINAL_COLOUR = re.compile(r"\x1b\[[\d;]*m")


def read_plain(source: Source) -> Iterator[Block]:
    text, warning = read_text(source)
    yield from (warning, text)


def read_xml(source: Source) -> Iterator[Block]:
    """Yield XML as it is written. It is never parsed, so no entity is expanded or fetched."""
    text, warning = read_text(source)

    def character(match: re.Match[str]) -> str:
        number = int(match[1], 16) if match[1] else int(match[2])
        return chr(number) if 160 <= number < 0xD800 else match[0]

    if "schemas.microsoft.com/office/word" in text[:5000]:  # a Word document, whose words drown in markup
        paragraphs = ("".join(re.findall(r"<w:t(?: [^<>]*)?>([^<]*)", part)) for part in text.split("</w:p>"))
        yield from ("## Text", *paragraphs, "## Source")
    text = re.sub(r"&#(?:x([0-9a-fA-F]{1,6})|(\d{1,7}));", character, text)
    yield from (warning, re.sub(r"(</[\w:.-]+>)(?=<\w)", "\\1\n", text) if _is_minified(text) else text)


def read_json(source: Source) -> Iterator[Block]:
    """Yield JSON with escapes spelled out and long lines broken. Numbers stay exactly as written."""
    text, warning = read_text(source)
    minified = _is_minified(text) and "\n" not in text.strip()

    def readable(token: re.Match[str]) -> str:
        if not token[0].startswith('"'):
            return "\n" if minified else token[0]
        try:
            plain = json.dumps(json.loads(token[0]), ensure_ascii=False) if "\\" in token[0] else token[0]
            return plain.encode().decode()
        except ValueError:
            return token[0]

    yield from (warning, _JSON_TOKEN.sub(readable, text))


def read_notebook(source: Source) -> Iterator[Block]:
    """Yield a Jupyter notebook's cells and stored outputs, without running anything."""
    notebook = json.loads(read_text(source)[0])
    cells = [cell for sheet in notebook.get("worksheets", [notebook]) for cell in sheet["cells"]]
    for number, cell in enumerate(cells, 1):
        yield f"[Cell {number}, {cell['cell_type']}]"
        text = "".join(cell.get("source") or cell.get("input") or "")
        yield f"```\n{text}\n```" if cell["cell_type"] == "code" else text
        for output in cell.get("outputs", []):
            yield f"[Output] {_TERMINAL_COLOUR.sub('', _output(source, output)).rstrip()}"


def read_structure(source: Source) -> Iterator[Block]:
    """Yield a count of a Protein Data Bank file's atoms, models and chains, then its whole text."""
    text, warning = read_text(source)
    lines = [line.rstrip() for line in text.split("\n")]
    records = Counter(line[:6].strip() for line in lines)
    chains = dict.fromkeys(line[21:22] for line in lines if line.startswith("ATOM"))
    yield (
        f"[PDB: {records['ATOM']} ATOM and {records['HETATM']} HETATM records in {records['MODEL'] or 1} "
        f"model(s); chains {' '.join(chains)}. x, y and z, in Å, are line[30:38], [38:46] and [46:54].]"
    )
    yield from (warning, "\n".join(lines))


def _output(source: Source, output: dict[str, Any]) -> str:
    if "ename" in output:
        return f"{output['ename']}: {output.get('evalue', '')}"
    forms = output.get("data", output)
    for kind in ("png", "jpeg"):
        if picture := forms.get(f"image/{kind}") or forms.get(kind):
            return source.save_base64_picture("".join(picture), kind)
    texts = ["".join(forms.get(kind, "")) for kind in _TEXT_OUTPUTS]
    return next((text for text in texts if text and not re.fullmatch(r"<[\w.]+ object.*>", text)), "")


def _is_minified(text: str) -> bool:
    return len(text) > _LONG_LINE * (text.count("\n") + 1)
