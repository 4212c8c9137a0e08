"""Finds a block of code in a model's text, between <code> tags or in a Markdown fence."""

import ast
import itertools
import re
import textwrap
from dataclasses import dataclass, replace

_OPENING = re.compile(
    r"""
    (?<!`)<code(?:[ ][^<>]*)?>                      # a tag, unless it is only mentioned in backticks
    | ```(?P<label>[\w+-]*)(?:[ \t]*\n|[ \t]+)      # a fence, perhaps with a language
    """,
    re.VERBOSE,
)
_CLOSING_TAG = re.compile(r"</code(?:>|\s*\Z)")
_FENCE = re.compile("```")
_FENCE_UNDER_CODE = re.compile(r"(?<=\S\n)```$", re.MULTILINE)
_PYTHON_LABELS = ("python", "python3", "py", "ipython", "tool_code", "code")
_MOST_CLOSINGS_TRIED = 8
_MOST_BLOCKS_TRIED = 100  # a model that is stuck can open thousands
_LOOKS_LIKE_A_CALL = re.compile(r"\b[a-z_]\w*\((?!\)$)")


@dataclass(frozen=True)
class CodeBlock:
    """A block of code, and where it lies in the text, with its opening and closing marks."""

    code: str
    start: int
    end: int
    is_closed: bool


def first_block(text: str) -> CodeBlock | None:
    """Return the first block that is clearly meant to run, or else the first that may be, or else None."""
    first_possible = None
    position = 0
    for _ in range(_MOST_BLOCKS_TRIED):
        opening = _OPENING.search(text, position)
        if not opening:
            break
        block = _block_from(opening, text)
        position = block.end
        if not block.code:
            continue
        label = (opening["label"] or "").lower()
        if label in _PYTHON_LABELS:
            return block
        if label:  # another language
            continue
        # A tag in the middle of a sentence only marks up a name.
        is_tagged_block = _is_tag(opening) and _ends_its_line(block, text)
        is_working_code = does_something(block.code)
        if is_tagged_block and is_working_code:
            return block
        if first_possible is None and (is_tagged_block or is_working_code):
            first_possible = block  # if it is broken code, Python will say what is wrong
    return first_possible


def block_at_end(text: str) -> CodeBlock | None:
    """Return the closed block of Python with which the text ends, or None."""
    for block in _python_blocks(text):
        if block.end == len(text.rstrip()):
            return block
    return None


def python_spans(text: str) -> list[tuple[int, int]]:
    """Return where each closed block of valid Python starts and ends."""
    return [(block.start, block.end) for block in _python_blocks(text)]


def _python_blocks(text: str) -> list[CodeBlock]:
    blocks = []
    position = 0
    for _ in range(_MOST_BLOCKS_TRIED):
        opening = _OPENING.search(text, position)
        if not opening:
            break
        block = _block_from(opening, text)
        if block.is_closed and is_python(block.code):
            blocks.append(block)
            position = block.end
        else:
            position = opening.end()
    return blocks


def is_python(code: str) -> bool:
    """Whether the text has valid Python syntax."""
    return _parse(code) is not None


def does_something(code: str) -> bool:
    """Whether the text is Python that calls or assigns anything. Prose such as `Oslo (Norway)` parses too."""
    tree = _parse(code)
    if tree is None:
        return False
    looks_like_a_call = _LOOKS_LIKE_A_CALL.search(code)
    for node in ast.walk(tree):
        if isinstance(node, ast.Assign | ast.Import | ast.ImportFrom | ast.FunctionDef):
            return True
        if isinstance(node, ast.Call) and looks_like_a_call:
            return True
    return False


def _parse(code: str) -> ast.Module | None:
    try:
        return ast.parse(code)
    except (SyntaxError, ValueError, MemoryError, RecursionError):
        return None


def _is_tag(opening: re.Match[str]) -> bool:
    return opening["label"] is None


def _ends_its_line(block: CodeBlock, text: str) -> bool:
    rest = text[block.end :].lstrip(" ")
    return not rest or rest.startswith("\n")


def _block_from(opening: re.Match[str], text: str) -> CodeBlock:
    """Return the block that starts at an opening mark. It ends at the first place that gives valid Python."""
    candidates = _possible_blocks(opening, text)
    block = candidates[0]
    for candidate in candidates:
        if is_python(candidate.code):
            block = candidate
            break
    if _is_tag(opening) and block.code.startswith("```"):
        inner = first_block(block.code)
        if inner:
            return replace(block, code=inner.code)
    return block


def _possible_blocks(opening: re.Match[str], text: str) -> list[CodeBlock]:
    """Return a block for each place where it may end: at its own kind of mark, or else at the other kind.

    There can be several, since a closing mark can lie inside one of the code's strings.
    """

    def code_until(end: int) -> str:
        return textwrap.dedent(text[opening.end() : end]).strip()

    def closed_by(closing: re.Pattern[str]) -> list[CodeBlock]:
        blocks = []
        for mark in itertools.islice(closing.finditer(text, opening.end()), _MOST_CLOSINGS_TRIED):
            blocks.append(CodeBlock(code_until(mark.start()), opening.start(), mark.end(), is_closed=True))
        return blocks

    if _is_tag(opening):
        matched = closed_by(_CLOSING_TAG)
        mismatched = closed_by(_FENCE_UNDER_CODE)
    else:
        matched = closed_by(_FENCE)
        mismatched = closed_by(_CLOSING_TAG)
    if matched:
        return matched + mismatched
    unclosed = CodeBlock(code_until(len(text)), opening.start(), len(text), is_closed=False)
    return [*mismatched, unclosed]
