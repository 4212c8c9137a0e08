"""Give a PDF page's characters as a person sees them, where the file names them wrongly or not at all.

A font of signs often borrows the names of letters, so that its minus is stored as `2` and its plus as `þ`.
Such a font spells no word, and then the shapes of its glyphs are checked against their names.
"""

import ctypes
import re
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import pypdfium2.raw as raw

from tools.files.pdf.glyph_shapes import fits_name, measure_ink, sign_drawn
from tools.files.pdf.runs import UNKNOWN_SIGN, Characters, Run
from tools.files.pdf.words import Word
from tools.files.symbol_fonts import as_seen, is_symbol_font

LOOK_MARK = f"[{UNKNOWN_SIGN}: look]"
"""What stands for an unknown sign beside a number."""

_MEANINGLESS = re.compile(
    "[\x00-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd\ufffe\U000f0000-\U0010ffff]"
)  # no sign's code
_WORD = re.compile(r"(?=[a-z]{0,2}[aeiou])[a-z]{3}", re.IGNORECASE)  # three letters with a vowel
_USUAL_CHARACTER = re.compile(r"[a-z0-9.,]")
_UNKNOWN_SIGNS = re.compile(
    f"(?<![a-z]{{2}})(?<!{UNKNOWN_SIGN}){UNKNOWN_SIGN}+", re.IGNORECASE
)  # not in a word
_DIGIT = re.compile(r"\d")

_LAST_LATIN = "\xff"
_LONGEST_FONT_NAME = 128
# Unnamed characters are taken for ASCII only in enough text, of which this share is usual characters.
_FEWEST_CODES_TO_JUDGE = 3
_SHORTEST_TEXT_TO_JUDGE = 20
_USUAL_SHARE = 0.6
_DIGITS_OF_A_TEXT_FONT = 9
_FITTING_PER_MISFIT = 3


@dataclass
class _Font:
    """A font, and what one page has in it."""

    handle: Any
    runs: list[Run]
    text: str
    first_uses: dict[str, tuple[int, Run]]
    """The index and the run of each different character."""
    unnamed: set[str]


def shown_text(characters: Characters) -> str:
    """Return the page's text, with one character for each index. `UNKNOWN_SIGN` is one that is in doubt."""
    fonts = _fonts(characters)
    codes_are_ascii = any(map(_has_ascii_codes, fonts))  # then the page's other fonts are made alike
    shown = list(characters.text)
    for font in fonts:
        if corrections := _corrections(font, characters, codes_are_ascii):
            for run in font.runs:
                stored = characters.text[run.start : run.end]
                shown[run.start : run.end] = [corrections.get(character, character) for character in stored]
    return "".join(shown)


def point_to_look(words: list[Word]) -> None:
    """Spell out each unknown sign that is beside a number, since it may change what the number means."""
    for index, word in enumerate(words):
        if UNKNOWN_SIGN in word.text:
            neighbours = words[max(index - 1, 0) : index + 2]
            if any(_DIGIT.search(other.text) and word.is_level(other) for other in neighbours):
                word.text = _UNKNOWN_SIGNS.sub(LOOK_MARK, word.text)


def _fonts(characters: Characters) -> list[_Font]:
    runs_by_font = defaultdict(list)
    for run in characters.runs:
        runs_by_font[bytes(raw.FPDFTextObj_GetFont(run.drawn))].append(run)
    return [_font(runs, characters) for runs in runs_by_font.values()]


def _font(runs: list[Run], characters: Characters) -> _Font:
    texts = []
    first_uses = {}
    seen = set(" \r\n")
    previous_end = 0
    for run in runs:
        text = characters.text[run.start : run.end]
        if run.start != previous_end:
            texts.append(" ")
        texts.append(text)
        previous_end = run.end
        if not seen.issuperset(text):
            for character in set(text) - seen:
                seen.add(character)
                if not character.isspace():
                    first_uses[character] = (run.start + text.index(character), run)
    unnamed = {character for character, (index, _) in first_uses.items() if characters.is_unnamed(index)}
    return _Font(raw.FPDFTextObj_GetFont(runs[0].drawn), runs, "".join(texts), first_uses, unnamed)


def _has_ascii_codes(font: _Font) -> bool:
    """Return whether a font's unnamed characters read as text all the same, as they do from old TeX."""
    if sum(map(str.isalnum, font.unnamed)) < _FEWEST_CODES_TO_JUDGE:
        return False
    printed = "".join(font.text.split())
    return len(printed) >= _SHORTEST_TEXT_TO_JUDGE and len(
        _USUAL_CHARACTER.findall(printed)
    ) > _USUAL_SHARE * len(printed)


def _corrections(font: _Font, characters: Characters, codes_are_ascii: bool) -> dict[str, str]:
    """Return what a person sees for each of a font's characters that is not what its name says."""
    nameless = {character for character in font.first_uses if _MEANINGLESS.match(character)}
    if not codes_are_ascii:
        nameless |= font.unnamed
    corrections = {character: _by_shape(character, font, characters) for character in nameless}

    name = _name(font)
    if is_symbol_font(name):
        corrections |= _symbols(font, name)
    elif _may_be_font_of_signs(font):
        corrections = _misnamed(font, characters) | corrections
    return corrections


def _name(font: _Font) -> str:
    buffer = ctypes.create_string_buffer(_LONGEST_FONT_NAME)
    raw.FPDFFont_GetBaseFontName(font.handle, buffer, len(buffer))
    return buffer.value.decode("latin-1")


def _symbols(font: _Font, name: str) -> dict[str, str]:
    """Return the signs of a known font such as Wingdings, for the characters that are still its codes."""
    has_latin_signs = as_seen("+", name) == "+"  # as Symbol has: its ± and × may be named rightly
    symbols = {}
    for character in font.first_uses:
        is_code = character.isascii() or _MEANINGLESS.match(character) or not has_latin_signs
        # An unnamed character's code may be its place in the font's file, which says nothing.
        is_known = character not in font.unnamed or not raw.FPDFFont_GetIsEmbedded(font.handle)
        symbol = as_seen(character, name)
        if is_code and is_known and symbol != character and character not in "-'\"":
            symbols[character] = symbol
    return symbols


def _may_be_font_of_signs(font: _Font) -> bool:
    """Return whether a font spells no word, and is drawn with shapes that the file itself holds."""
    has_nearly_all_digits = sum(map(str.isdigit, font.first_uses)) >= _DIGITS_OF_A_TEXT_FONT
    if has_nearly_all_digits or _WORD.search(font.text) or raw.FPDFFont_GetIsEmbedded(font.handle) != 1:
        return False
    return bool(raw.FPDFTextObj_GetTextRenderMode(font.runs[0].drawn) != raw.FPDF_TEXTRENDERMODE_INVISIBLE)


def _by_shape(character: str, font: _Font, characters: Characters) -> str:
    """Return the sign that a character without a name draws, if that can be told."""
    ink = measure_ink(characters, *font.first_uses[character])
    if ink.is_blank and raw.FPDFFont_GetIsEmbedded(font.handle) == 1 and _has_ink(font, characters):
        return " "
    return sign_drawn(ink, font.handle, character) or UNKNOWN_SIGN


def _has_ink(font: _Font, characters: Characters) -> bool:
    return any(not measure_ink(characters, *use).is_blank for use in font.first_uses.values())


def _misnamed(font: _Font, characters: Characters) -> dict[str, str]:
    """Return what a font draws for each character whose shape does not fit its name."""
    corrections = {}
    fitting = []
    for character, (index, run) in font.first_uses.items():
        if character > _LAST_LATIN or character in font.unnamed or run.is_slanted:
            continue
        ink = measure_ink(characters, index, run)
        if not ink.is_to_scale:
            return {}
        sign = sign_drawn(ink, font.handle, character)
        if sign is None and not fits_name(ink, character):
            sign = UNKNOWN_SIGN
        if sign is None and character.isalnum():
            fitting.append(character)
        elif sign is not None and sign != character:
            corrections[character] = sign
    # Where names are often false, to fit is not enough: an α has the size of an a.
    if len(fitting) <= _FITTING_PER_MISFIT * len(corrections):
        corrections |= dict.fromkeys(fitting, UNKNOWN_SIGN)
    return corrections
