"""Replace the text that an RTF file sets in a font of symbols. striprtf would give the stored letters."""

import re

from striprtf.striprtf import font_table_group

from tools.files.symbol_fonts import as_seen, is_symbol_font, symbol_text

_INNER_GROUP = re.compile(r"\{\\\*[^{}]*\}")  # such as {\*\panose 0505}, before a font's name
_FONT = re.compile(r"\\f(\d+)(?:\s*\\[a-z]+-?\d*)*+\s*([^\\{};]+)")  # \f3\fcharset2 Symbol
_FONT_CHANGE = re.compile(r"\\f(\d+)")
# {\*\fldinst SYMBOL 109 \\f "Symbol"}, which is how Word inserts a symbol. Its result is empty.
_SYMBOL_FIELD = re.compile(r'\{\\\*\\fldinst[^"}]{0,200}SYMBOL +(\d{1,5}) +\\\\f +"([^"]+)"[^{}]*\}')
_TOKEN = re.compile(
    r"""
      \\(?P<command>[a-zA-Z]+)(?P<number>-?\d{1,9})?[ ]?
    | \\'(?P<byte>[0-9a-fA-F]{2})
    | \\.
    | (?P<brace>[{}])
    | (?P<text>[^\\{}]+)
    """,
    re.VERBOSE,
)
_CODE_COUNT = 0x10000  # \u gives the upper half of the codes as negative numbers


def replace_symbols(markup: str) -> str:
    """Return the markup with each character in a symbol font changed to the one that a person sees."""
    markup = _SYMBOL_FIELD.sub(_field_symbol, markup)
    font_table: str = font_table_group(markup)
    fonts = {}
    for number, name in _FONT.findall(_INNER_GROUP.sub("", font_table)):
        if is_symbol_font(name):
            fonts[number] = name
    if not fonts:
        return markup
    start, _, body = markup.partition(font_table)
    if fonts.keys().isdisjoint(_FONT_CHANGE.findall(body)):
        return markup
    return start + font_table + _with_glyphs(body, fonts)


def _field_symbol(field: re.Match[str]) -> str:
    inner_groups = field[0].count("{") - 1  # the match ends with the innermost, so the others stay open
    return symbol_text(int(field[1]), field[2]) + "{" * inner_groups


def _with_glyphs(body: str, symbol_fonts: dict[str, str]) -> str:
    """Follow the font through the groups of a document's body. `symbol_fonts` are names, by number."""
    font = None
    outer_fonts: list[str | None] = []
    pieces = []
    for token in _TOKEN.finditer(body):
        if token["brace"] == "{":
            outer_fonts.append(font)
        elif token["brace"] == "}" and outer_fonts:
            font = outer_fonts.pop()
        elif token["command"] in ("f", "plain"):
            font = symbol_fonts.get(token["number"])
        pieces.append(_in_font(token, font) if font else token[0])
    return "".join(pieces)


def _in_font(token: re.Match[str], font: str) -> str:
    """Return a token with its glyphs. Their number stays, as `\\u` is followed by a character to skip."""
    if token["text"]:
        return as_seen(token["text"], font)
    if token["byte"]:
        code = int(token["byte"], 16)
        seen = as_seen(chr(code), font)
        if not seen.isascii():
            return seen
    if token["command"] == "u" and token["number"]:
        seen = as_seen(chr(int(token["number"]) % _CODE_COUNT), font)
        return f"\\u{ord(seen)} "
    return token[0]
