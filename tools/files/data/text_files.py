"""Read plain text, source code, XML, JSON and protein structures."""

import json
import re
from collections import Counter
from collections.abc import Iterator

from tools.files.blocks import Block
from tools.files.input_file import InputFile
from tools.files.text import read_text

_LONG_LINE = 2000  # characters

_ROOT_TAG_CHARS = 5000  # XML declares its namespaces within this many
_WORD_TEXT = re.compile(r"<w:t(?: [^<>]*)?>([^<]*)")  # <w:t>some words
_CHARACTER_REFERENCE = re.compile(r"&#(?:x(?P<hex>[0-9a-fA-F]{1,6})|(?P<decimal>\d{1,7}));")
_SPELLED_OUT = range(0xA0, 0xD800)  # past ASCII, which may be markup, and control codes; before surrogates
_END_TAG_BEFORE_START_TAG = re.compile(r"(</[\w:.-]+>)(?=<\w)")  # the </a> in </a><b>

_JSON_TOKEN = re.compile(
    r"""
      (?P<string> " [^"\\]*+ (?:\\.[^"\\]*+)*+ "? )
    | (?<=[}\]],) \s*       # the place after `},` or `],`, where a line can be broken
    """,
    re.VERBOSE,
)

# The fixed columns of a line in a Protein Data Bank file.
_PDB_RECORD_TYPE = slice(0, 6)
_PDB_CHAIN = slice(21, 22)


def read_plain(source: InputFile) -> Iterator[Block]:
    """Yield the text as it is."""
    text, encoding_warning = read_text(source)
    yield encoding_warning
    yield text


def read_xml(source: InputFile) -> Iterator[Block]:
    """Yield XML as it is written. It is never parsed, so no entity is expanded or fetched."""
    text, encoding_warning = read_text(source)
    if "schemas.microsoft.com/office/word" in text[:_ROOT_TAG_CHARS]:  # its words drown in markup
        yield "## Text"
        for paragraph in text.split("</w:p>"):
            yield "".join(_WORD_TEXT.findall(paragraph))
        yield "## Source"
    text = _CHARACTER_REFERENCE.sub(_spell_out_reference, text)
    if _is_minified(text):
        text = _END_TAG_BEFORE_START_TAG.sub("\\1\n", text)
    yield encoding_warning
    yield text


def read_json(source: InputFile) -> Iterator[Block]:
    """Yield JSON with escapes spelled out and long lines broken. Numbers stay exactly as written."""
    text, encoding_warning = read_text(source)
    is_one_long_line = _is_minified(text) and "\n" not in text.strip()

    def readable(token: re.Match[str]) -> str:
        if token["string"]:
            return _spell_out_escapes(token["string"])
        if is_one_long_line:
            return "\n"
        return token[0]

    yield encoding_warning
    yield _JSON_TOKEN.sub(readable, text)


def read_structure(source: InputFile) -> Iterator[Block]:
    """Yield a count of a Protein Data Bank file's atoms, models and chains, then its whole text."""
    text, encoding_warning = read_text(source)
    lines = [line.rstrip() for line in text.split("\n")]
    counts = Counter(line[_PDB_RECORD_TYPE].strip() for line in lines)
    chains = dict.fromkeys(line[_PDB_CHAIN] for line in lines if line.startswith("ATOM"))
    yield (
        f"[PDB: {counts['ATOM']} ATOM and {counts['HETATM']} HETATM records in {counts['MODEL'] or 1} "
        f"model(s); chains {' '.join(chains)}. x, y and z, in Å, are line[30:38], [38:46] and [46:54].]"
    )
    yield encoding_warning
    yield "\n".join(lines)


def _spell_out_reference(reference: re.Match[str]) -> str:
    """Return `é` for `&#233;`."""
    code = int(reference["hex"], 16) if reference["hex"] else int(reference["decimal"])
    if code in _SPELLED_OUT:
        return chr(code)
    return reference[0]


def _spell_out_escapes(json_string: str) -> str:
    r"""Return `"é"` for `"\u00e9"`. A string that is not valid stays as it is."""
    if "\\" not in json_string:
        return json_string
    try:
        spelled_out = json.dumps(json.loads(json_string), ensure_ascii=False)
        spelled_out.encode()  # fails for half of a surrogate pair
    except ValueError:
        return json_string
    return spelled_out


def _is_minified(text: str) -> bool:
    line_count = text.count("\n") + 1
    return len(text) > _LONG_LINE * line_count
