"""What an office file holds, according to LibreOffice, which converts it to flat OpenDocument: plain XML."""

import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from benchmarks.readers.scores import Reference, words

_SUFFIXES_BY_FLAT_FORMAT = {
    "fodt": (".docx", ".doc", ".odt"),
    "fodp": (".pptx", ".ppt"),
    "fods": (".xlsx", ".xls", ".xlsb", ".ods", ".dbf"),
}
NOT_TEXT = {
    "tracked-changes",
    "annotation",
    "note-citation",
    "object",
    "binary-data",
    "desc",
    "title",
    "page-number",
}
_DELETION_ID = re.compile(r'text:id="(\w+)">\s*<text:deletion>')
_TAG = re.compile("<[^<>]*>")


def reads(file: Path) -> bool:
    """Return whether a file's reference comes from LibreOffice."""
    return any(file.suffix in suffixes for suffixes in _SUFFIXES_BY_FLAT_FORMAT.values())


def references(files: list[Path]) -> Iterator[tuple[Path, Reference]]:
    """Yield each file with its reference. A file that LibreOffice cannot open is left out."""
    for flat_format, suffixes in _SUFFIXES_BY_FLAT_FORMAT.items():
        batch = [file for file in files if file.suffix in suffixes]
        for file, xml in convert(batch, flat_format):
            reference = flat_reference(xml)
            if file.suffix == ".dbf":
                reference = _without_field_types(reference)
            yield file, reference


def flat_reference(xml: str) -> Reference:
    """Return the paragraphs and the table rows of a flat OpenDocument file, with tracked changes accepted."""
    root = ElementTree.fromstring(without_deletions(xml))
    content = _Content()
    content.add(root.find("{*}body"))
    return Reference(content.passages, content.rows)


def convert(files: list[Path], flat_format: str) -> Iterator[tuple[Path, str]]:
    """Yield each file that LibreOffice can open, with its XML. One call converts them all."""
    if not files:
        return
    with tempfile.TemporaryDirectory() as folder:
        profile = f"-env:UserInstallation={Path(folder, 'profile').as_uri()}"
        command = ["soffice", profile, "--headless", "--convert-to", flat_format, "--outdir", folder, *files]
        subprocess.run(command, capture_output=True, check=True)
        for file in files:
            converted = Path(folder, f"{file.stem}.{flat_format}")
            if converted.exists():
                yield file, converted.read_text("utf-8")


def without_deletions(xml: str) -> str:
    """Take out the text that tracked changes delete. Its tags stay, so that the XML is still well formed."""
    for change_id in _DELETION_ID.findall(xml):
        before, start, rest = xml.partition(f'<text:change-start text:change-id="{change_id}"/>')
        deleted, end, after = rest.partition(f'<text:change-end text:change-id="{change_id}"/>')
        tags = "".join(_TAG.findall(deleted))
        xml = before + start + tags + end + after
    return xml


def _without_field_types(reference: Reference) -> Reference:
    """Return a dBase table's reference with `TOWN` for the heading that LibreOffice writes as `TOWN,C,40`."""
    header, *body = reference.rows
    names = [re.sub(",.*", "", heading) for heading in header]
    passages_in_body = reference.passages[len(names) :]
    return Reference(names + passages_in_body, [names, *body])


class _Content:
    """Collects paragraphs and table rows."""

    def __init__(self) -> None:
        self.passages: list[str] = []
        self.rows: list[list[str | None]] = []

    def add(self, element: Element) -> str:
        """Add an element's paragraphs and rows. Return the text that it gives to a paragraph around it."""
        tag = without_namespace(element.tag)
        is_copy_of_another_file = element.find("{*}table-source") is not None
        if tag in NOT_TEXT or is_copy_of_another_file:
            return ""
        if tag in ("s", "tab", "line-break"):
            return " "
        if tag == "table-row":
            self._add_row(element)
            return ""

        text = element.text or ""
        for child in element:
            text += self.add(child)
            text += child.tail or ""
        if tag in ("p", "h"):
            self.passages.append(text)
            return ""
        return text

    def _add_row(self, row: Element) -> None:
        cells = []
        for cell in row.iterfind("{*}table-cell"):
            cells += self._add_cell(cell)
        holds_a_table = row.find(".//{*}table") is not None
        if not holds_a_table:
            self.rows.append(cells)

    def _add_cell(self, cell: Element) -> list[str | None]:
        """Add what a cell holds, and return its text, once for each column that repeats it.

        It is None for a date, or a number that is shown otherwise than it is stored: either form is right.
        """
        inner = _Content()
        inner.add(cell)
        text = " ".join(inner.passages)
        if not text:
            return []
        attributes = {without_namespace(name): value for name, value in cell.attrib.items()}
        is_text = attributes.get("value-type", "string") == "string"
        if not is_text and words(text) != words(attributes.get("value", "")):
            return [None]

        repeats = int(attributes.get("number-columns-repeated", 1))
        self.passages += inner.passages * repeats
        self.rows += inner.rows
        return [text] * repeats


def without_namespace(name: str) -> str:
    return name.rpartition("}")[2]
