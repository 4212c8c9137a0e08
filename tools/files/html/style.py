"""Work out how an element looks, from its tag and its CSS. No style sheet is fetched.

Lengths are in ems: one em is the size of the text, and about two spaces wide.
"""

import functools
import re
from dataclasses import dataclass

from lxml import etree

from tools.files.colours import colour_name
from tools.files.html.clutter import HIDDEN
from tools.files.html.elements import text_size
from tools.files.marks import BOLD, CODE, ITALIC, LOWERED, RAISED, STRUCK, Marks
from tools.files.package import Element

_Css = dict[str, str]
"""The value of each CSS property."""

_TAG_STYLES = {
    "b": "font-weight:bold",
    "strong": "font-weight:bold",
    "i": "font-style:italic",
    "em": "font-style:italic",
    "s": "text-decoration:line-through",
    "del": "text-decoration:line-through",
    "strike": "text-decoration:line-through",
    "u": "text-decoration:underline",
    "ins": "text-decoration:underline",
    "mark": "background:yellow",
}
_TABLE_PART_TAGS = ("td", "th", "tr", "col", "colgroup")
_SHORT_LABEL_CHARS = 100  # longer text that a rule hides is kept, since a click probably shows it
_BOLD_FONT = re.compile(r"bold|\b[6-9]00\b")
_ITALIC_FONT = re.compile("italic|oblique")
# text-decoration-line and background-color are read as text-decoration and background.
_LONG_NAME_ENDING = re.compile(r"-line$|(?<=background)-color")

_EMS_PER_UNIT = {"em": 1, "rem": 1, "ch": 0.5, "px": 1 / 16, "pt": 1 / 12, "%": 0.4, "in": 6, "cm": 2.4}
_LENGTH = re.compile(r"(-?\d{0,4}\.?\d{1,20})(" + "|".join(_EMS_PER_UNIT) + ")")
_NOTABLE_MARGIN = 0.6
_NOTABLE_SHIFT = 0.25
_SPACES_PER_EM = 2
_MAX_INDENT_SPACES = 16

_HEX_COLOUR = re.compile(r"#?([0-9a-f]{6}|[0-9a-f]{3})\b")
_RGB_COLOUR = re.compile(r"rgb\( ?(\d{1,3})[, ]+(\d{1,3})[, ]+(\d{1,3}) ?\)")
_NAMED_COLOUR = re.compile(r"[a-z]++(?![(-])")  # not url(...) or linear-gradient(...)
_HUE = re.compile(r"red|green|blue|yellow|orange|purple|pink|brown|cyan|magenta|teal|gold|lime|maroon")
_NO_FILL = ("none", "transparent", "inherit", "initial", "unset", "white")


@dataclass(frozen=True)
class Appearance:
    """What matters about an element's look when it is written as text."""

    marks: Marks
    description: str
    """What Markdown has no mark for, such as `underlined, red`."""
    fill: str
    """The name of the background's colour."""
    indent: int
    """In spaces."""
    gap_above: bool
    gap_below: bool
    own_line: bool
    keeps_spaces: bool
    list_style: str
    """Such as `lower-roman`."""


def apply_style_rules(root: Element, linked_rules: str) -> None:
    """Write what the `linked_rules` and those in `<style>` say into each element's `style` attribute."""
    rules = linked_rules + "".join(style.text or "" for style in root.iter("style"))
    if not rules.strip():
        return
    # Rules for wide screens are not applied, and they may show what another rule hides.
    is_responsive = "min-width:" in "".join(re.findall(r"@media[^{@]*", rules))

    etree.strip_elements(root, "script", with_tail=False)
    for element, style in _styles_from_rules(root, linked_rules).items():
        is_hidden_span = element.tag == "span" and HIDDEN.search(style)
        if is_hidden_span and (is_responsive or text_size(element) > _SHORT_LABEL_CHARS):
            style = HIDDEN.sub("", style)
        if element.tag in _TABLE_PART_TAGS and not _is_coloured_by_class(element, style):
            style += ";background:none"  # stripes and shading say nothing about one cell
        element.set("style", f"{style};{element.get('style', '')}")


def _styles_from_rules(root: Element, linked_rules: str) -> dict[Element, str]:
    """Return the style that css_inline works out for each element that has one."""
    import css_inline

    # The library has its own parser, which may move elements, so they are matched by number.
    elements = list(root.iter())
    for number, element in enumerate(elements):
        element.set("data-number", str(number))
    page = etree.tostring(root, method="html", encoding="unicode")
    try:
        styled_page = css_inline.inline(
            page, extra_css=linked_rules, load_remote_stylesheets=False, media_type="screen"
        )
    except css_inline.InlineError:
        return {}

    styles = {}
    styled_root = etree.HTML(styled_page.encode(), etree.HTMLParser(encoding="utf-8", huge_tree=True))
    for copy in styled_root.xpath("//*[@style][@data-number]"):
        element = elements[int(copy.get("data-number"))]
        styles[element] = copy.get("style")
    return styles


def _is_coloured_by_class(element: Element, style: str) -> bool:
    return bool(element.get("class") and _HUE.search(_appearance(style).fill))


def appearance_of(element: Element) -> Appearance:
    style = element.get("style", "")
    tag = element.tag
    if tag in ("font", "td", "tr"):
        style = f"color:{element.get('color', '')};{style}"
    return _appearance(style, tag)


def fill_of(element: Element) -> str:
    """Return the name of an element's background colour, or an empty string if it is white or has none."""
    return appearance_of(element).fill or _fill_name(element.get("bgcolor", "").lower())


@functools.lru_cache(4096)
def _appearance(style: str, tag: str = "") -> Appearance:
    css = _parse_css(f"{_TAG_STYLES.get(tag, '')};{style}")
    list_style = css.get("list-style-type", css.get("list-style", ""))
    return Appearance(
        marks=_marks(css, tag),
        description=_description(css, tag),
        fill=_fill_name(css.get("background", "")),
        indent=_indent(css),
        gap_above=_margin(css, "top") >= _NOTABLE_MARGIN,
        gap_below=_margin(css, "bottom") >= _NOTABLE_MARGIN,
        own_line=css.get("display") == "block",
        keeps_spaces=css.get("white-space", "").startswith(("pre", "break-spaces")),
        list_style=list_style.replace("latin", "alpha"),
    )


def _parse_css(style: str) -> _Css:
    """Return the properties that a `style` attribute sets. Of two with one name, the later wins."""
    css: _Css = {}
    for declaration in style.lower().replace("!important", "").split(";"):
        name, _, value = declaration.partition(":")
        name = name.strip()
        if name in ("margin", "padding"):
            css |= _sides(name, value.split())
        name = _LONG_NAME_ENDING.sub("", name).replace("inline-start", "left")
        css[name] = value.strip()
    return css


def _sides(name: str, lengths: list[str]) -> _Css:
    """Return what a shorthand such as `margin: 1em 2em` sets for the top, the bottom and the left."""
    if not lengths:
        return {}
    # The order is top, right, bottom, left. A side that is not given is like the one opposite.
    given = dict(zip(("top", "right", "bottom", "left"), lengths, strict=False))
    top = given["top"]
    right = given.get("right", top)
    bottom = given.get("bottom", top)
    left = given.get("left", right)
    return {f"{name}-top": top, f"{name}-bottom": bottom, f"{name}-left": left}


def _marks(css: _Css, tag: str) -> Marks:
    alignment = css.get("vertical-align")
    drop = _drop(css, tag)
    font = css.get("font", "")

    marks = []
    if tag == "sup" or alignment == "super" or drop <= -_NOTABLE_SHIFT:
        marks.append(RAISED)
    if tag == "sub" or alignment == "sub" or drop >= _NOTABLE_SHIFT:
        marks.append(LOWERED)
    if tag == "code":
        marks.append(CODE)
    if "line-through" in css.get("text-decoration", ""):
        marks.append(STRUCK)
    if _ITALIC_FONT.search(css.get("font-style", font)):
        marks.append(ITALIC)
    if _BOLD_FONT.search(css.get("font-weight", font)):
        marks.append(BOLD)
    return tuple(marks)


def _drop(css: _Css, tag: str) -> float:
    """Return how far small text is moved down from its line, which is how some pages make a subscript."""
    is_small = 0 < _ems(css, "font-size") < 1
    if tag == "span" and is_small and css.get("position") == "relative":
        return _ems(css, "top") - _ems(css, "bottom")
    return 0


def _description(css: _Css, tag: str) -> str:
    """Return in words what Markdown has no mark for. Black, grey and dark blue text is ordinary."""
    words = []
    if "underline" in css.get("text-decoration", ""):
        words.append("underlined")
    colour = _colour_name(css.get("color", ""))
    if _HUE.search(colour) and "dark blue" not in colour:
        words.append(colour)
    fill = _colour_name(css.get("background", ""))
    if _HUE.search(fill) and tag not in ("td", "th"):  # a table notes its cells' fills itself
        words.append(f"{fill} highlight")
    return ", ".join(words)


def _indent(css: _Css) -> int:
    """Return how far an element's first line is indented, in spaces."""
    indent = _margin(css, "left") + _ems(css, "text-indent")
    if indent < _NOTABLE_MARGIN:
        return 0
    return min(round(_SPACES_PER_EM * indent), _MAX_INDENT_SPACES)


def _margin(css: _Css, side: str) -> float:
    """Return the margin and the padding on one side, together."""
    return _ems(css, f"margin-{side}") + _ems(css, f"padding-{side}")


def _ems(css: _Css, name: str) -> float:
    """Return a property's length, or 0 if it is not set or is not a plain length."""
    length = _LENGTH.fullmatch(css.get(name, ""))
    if not length:
        return 0
    number, unit = length.groups()
    return float(number) * _EMS_PER_UNIT[unit]


def _fill_name(value: str) -> str:
    name = _colour_name(value)
    if name in _NO_FILL:
        return ""
    return name


def _colour_name(value: str) -> str:
    """Return the everyday name of the colour that a CSS value starts with, or an empty string."""
    if hexadecimal := _HEX_COLOUR.match(value):
        digits = hexadecimal[1]
        if len(digits) == 3:  # f00 is short for ff0000
            digits = "".join(digit * 2 for digit in digits)
        return colour_name(digits)
    if rgb := _RGB_COLOUR.match(value):
        channels = [min(int(channel), 255) for channel in rgb.groups()]
        return colour_name(bytes(channels).hex())
    if name := _NAMED_COLOUR.match(value):
        return name[0]
    return ""
