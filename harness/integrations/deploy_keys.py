"""Looks for keys in the files that are about to be published."""

import base64
import bz2
import contextlib
import gzip
import io
import json
import lzma
import re
import zipfile
from collections.abc import Callable, Iterator, Mapping
from typing import Any
from urllib.parse import unquote

from agent.models import catalogue
from common import MEGABYTE
from redaction import Redactor, hide_secrets
from settings import Settings, UserError, dotenv_variables
from tools.support.mcp_secrets import hide_written_secrets, looks_random, written_secrets

# How the keys of services that are not in providers.yaml begin.
_OTHER_KEY_FORMS = r"sk-|tvly-|xai-|pplx-|gh[pousr]_|github_pat_|glpat-|xox[abp]-|GOCSPX-|ya29\."
_SHORTEST_KEY = 30
_EXAMPLE = re.compile(r"(?i)your|example|placeholder|xxxxx|\.\.\.")
# A private key in PEM, or the id of an AWS key.
_WHOLE_KEY = re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY-----\s+[A-Za-z0-9+/]{40}|\bAKIA[A-Z2-7]{16}\b")
# Some providers' keys have no form of their own, and are known only by the name that they are given.
_NAMED_KEY = re.compile(
    r"""
    (?: (?i: api[-_]?key | secret | (?:access|auth|refresh)[-_]?token ) | _KEY | _TOKEN )  # the name's end
    ["'\]]* \s* [=:] \s* ["']?
    ([\w/+-]{20,})
    """,
    re.VERBOSE,
)
_UNBROKEN_RUN = re.compile(r"[A-Za-z0-9]{25}")  # longer than a word in a name such as sk-learn-tutorial

_ESCAPE = re.compile(
    r"""
    \\(?:u00|x)([0-9a-fA-F]{2})  # a character, by its number
    | \\[nrt]
    | \\(?=["/])                 # JSON's backslash before a quote or a slash
    """,
    re.VERBOSE,
)
_JOINT = re.compile(r"""["'][\s+]*["']|</?[A-Za-z][^<>]{0,500}>""")  # between a text's parts, in code or XML
_BASE64 = re.compile(
    r"""
    (?:[A-Za-z0-9+/]{32,}\r?\n)* [A-Za-z0-9+/]{32,}  # long lines
    (?:\r?\n[A-Za-z0-9+/]+)?                         # and a last one, which may be short
    """,
    re.VERBOSE,
)
_HEX = re.compile(r"(?:[0-9a-fA-F]{2}){16,}")
_PICTURE_DATA = re.compile(r"[A-Za-z0-9+/]{300,}")  # by chance, enough of it holds every key's form
_COMPRESSED: dict[bytes, Callable[[io.BytesIO], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_DEEPEST = 3
_MOST_UNPACKED_BYTES = 200 * MEGABYTE


def refuse_keys(files: Mapping[str, bytes], settings: Settings) -> None:
    """Raise a UserError that names every file which holds a key. The message never shows the key."""
    variables = dotenv_variables()
    hide_secrets(variables)
    urls_with_logins = [text for text in variables.values() if "://" in text and "@" in text]
    hide_written_secrets(urls_with_logins)
    redactor = settings.redactor()
    problems = []
    for name, content in files.items():
        problem = key_problem(content, redactor)
        if problem:
            problems.append(f"{name} {problem}")
    if problems:
        raise UserError(redactor.text("\n".join(["Nothing was uploaded.", *problems])))


def key_problem(content: bytes, redactor: Redactor) -> str:
    """Return what is wrong with a file and how to fix it, or nothing if it holds no key."""
    if written_secrets(_mcp_servers(content)):
        return (
            "contains one of your keys, in a server's url, args, env or headers. "
            "Put it in .env, and write ${ITS_NAME} in its place."
        )
    for layer in _layers(content, _DEEPEST):
        if len(layer) > _MOST_UNPACKED_BYTES:
            return "unpacks to too much to be checked for keys. Put it in .gitignore to leave it out."
        texts = _readings(layer)
        if redactor.finds(layer) or any(redactor.text(text) != text for text in texts):
            return "contains one of your keys. Take it out, and keep it in .env."
        if any(_has_key_form(text) for text in texts):
            return (
                "contains what looks like a key. Take it out, and keep it in .env; "
                "or put the file in .gitignore to leave it out."
            )
    return ""


def _mcp_servers(content: bytes) -> object:
    """Return the servers that a JSON file lists, disabled ones too, or None if it is another kind of file."""
    try:
        return json.loads(content)["mcpServers"]
    except (ValueError, LookupError, TypeError, RecursionError):
        return None


def _has_key_form(text: str) -> bool:
    """Whether text holds a key that is not among the user's, judging by how it begins or is named."""
    if any(not _EXAMPLE.search(key) for key in _WHOLE_KEY.findall(text)):
        return True
    return bool(suspected_keys(text))


def suspected_keys(text: str) -> list[str]:
    """Return the words that begin as a key does, or are random and have a key's name."""
    text = _PICTURE_DATA.sub(" ", text)
    keys = _keys_by_beginning(text)
    keys += [key for key in _NAMED_KEY.findall(text) if looks_random(key)]
    return [key for key in keys if not _EXAMPLE.search(key)]


def _keys_by_beginning(text: str) -> list[str]:
    """Return the words that begin as some service's keys do, and are long and random enough to be one."""
    forms = [provider.key_forms for provider in catalogue.providers().values() if provider.key_forms]
    any_form = "|".join([*forms, _OTHER_KEY_FORMS])
    keys = []
    for match in re.finditer(rf"(?<![A-Za-z0-9])(?:{any_form})[\w-]*", text, re.ASCII):
        word = match[0]
        if len(word) >= _SHORTEST_KEY and (looks_random(word) or _UNBROKEN_RUN.search(word)):
            keys.append(word)
    return keys


def _readings(content: bytes) -> set[str]:
    """Return the bytes as text, as they stand and with escapes undone and split strings joined."""
    text = _as_text(content)
    unescaped = unquote(_ESCAPE.sub(_unescape, text))
    return {text, unescaped, _JOINT.sub("", unescaped)}


def _as_text(content: bytes) -> str:
    """Return text in which a key can be read. Keys are ASCII, to which UTF-16 and UTF-32 add only zeros."""
    return content.replace(b"\0", b"").decode("latin-1")


def _unescape(match: re.Match[str]) -> str:
    if match[1]:
        return chr(int(match[1], 16))
    if match[0] == "\\":
        return ""
    return "\n"


def _layers(content: bytes, depth: int) -> Iterator[bytes]:
    """Yield the bytes, and then whatever is compressed or encoded in them, down to this depth."""
    yield content
    if depth and content:
        for inner in _unpacked(content):
            yield from _layers(inner, depth - 1)
        yield from _layers(_decoded(content), min(depth - 1, 1))


def _decoded(content: bytes) -> bytes:
    """Return all that is written in the bytes as base64 or hexadecimal."""
    text = _as_text(content).replace("\\n", "\n")
    parts = [bytes.fromhex(digits) for digits in _HEX.findall(text)]
    for lines in _BASE64.findall(text):
        letters = "".join(lines.split())
        padding = "A" * (-len(letters) % 4)  # with "=" a single letter left over would be an error
        parts.append(base64.b64decode(letters + padding))
    return b"\n".join(parts)


def _unpacked(content: bytes) -> Iterator[bytes]:
    """Yield what an archive, an Office file, a PDF or a Parquet file holds."""
    file = io.BytesIO(content)
    # Each library has errors of its own. What is damaged or locked cannot be read on the Space either.
    with contextlib.suppress(Exception):
        if content.startswith(b"PK"):
            with zipfile.ZipFile(file) as archive:
                for member in archive.infolist():
                    with contextlib.suppress(Exception), archive.open(member) as opened:
                        yield opened.read(_MOST_UNPACKED_BYTES + 1)
        elif content.startswith(b"%PDF"):
            yield _text_of_pdf(content).encode(errors="replace")
        elif content.startswith(b"PAR1"):
            import pyarrow.parquet

            columns = pyarrow.parquet.read_table(file).to_pydict()
            yield str(columns).encode()
        for signature, open_compressed in _COMPRESSED.items():
            if content.startswith(signature):
                yield open_compressed(file).read(_MOST_UNPACKED_BYTES + 1)


def _text_of_pdf(content: bytes) -> str:
    import pypdfium2

    with contextlib.closing(pypdfium2.PdfDocument(content)) as document:
        return "\n".join(page.get_textpage().get_text_range() for page in document)
