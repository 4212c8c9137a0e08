"""Work out how an element looks, from its tag and its CSS. No style sheet is fetched."""

import contextlib
import functools
import re
from typing import NamedTuple

from lxml import etree

from tools.files.colours import colour_name
from tools.files.html.clutter import HIDDEN, text_size
from tools.files.marks import BOLD, ITALIC, LOWERED, RAISED, STRUCK, Marks
from tools.files.package import Element

_TAG_STYLES = {
    **dict.fromkeys(("b", "strong"), "font-weight:bold"),
    **dict.fromkeys(("i", "em"), "font-style:italic"),
    **dict.fromkeys(("s", "del", "strike"), "text-decoration:line-through"),
    **dict.fromkeys(("u", "ins"), "text-decoration:underline"),
    "mark": "background:yellow",
}
_EMS = {"em": 1, "rem": 1, "ch": 0.5, "px": 1 / 16, "pt": 1 / 12, "%": 0.4, "in": 6, "cm": 2.4}
_LENGTH = re.compile(rf"(-?\d{{0,4}}\.?\d{{1,20}})({'|'.join(_EMS)})")
_HUE = re.compile(r"red|green|blue|yellow|orange|purple|pink|brown|cyan|magenta|teal|gold|lime|maroon")
_NOT_COLOURS = ("none", "transparent", "inherit", "initial", "unset", "white")
_MAX_INDENT = 16
_SHORT_LABEL = 100


class Look(NamedTuple):
    marks: Marks
    words: str
    """What Markdown has no mark for, such as `underlined, red`."""
    fill: str
    indent: int
    """In spaces."""
    gap_above: bool
    gap_below: bool
    own_line: bool
    keeps_spaces: bool
    numbers: str
    """A list's style, such as `lower-roman`."""


def apply_style_rules(root: Element, linked: str) -> None:
    """Write what the `linked` rules and those in `<style>` say into each element's `style` attribute."""
    if not (rules := linked + "".join(style.text or "" for style in root.iter("style"))).strip():
        return
    import css_inline

    # The library has its own parser, which may move elements, so they are matched by number.
    etree.strip_elements(root, "script", with_tail=False)
    elements = list(root.iter())
    for number, element in enumerate(elements):
        element.set("data-number", str(number))
    with contextlib.suppress(css_inline.InlineError):
        page = etree.tostring(root, method="html", encoding="unicode")
        styled = css_inline.inline(page, extra_css=linked, load_remote_stylesheets=False, media_type="screen")
        # Rules for wide screens are not applied, and they may show what another rule hides.
        responsive = "min-width:" in "".join(re.findall(r"@media[^{@]*", rules))
        parser = etree.HTMLParser(encoding="utf-8", huge_tree=True)
        for copy in etree.HTML(styled.encode(), parser).xpath("//*[@style][@data-number]"):
            element, style = elements[int(copy.get("data-number"))], copy.get("style")
            own = element.get("style", "")
            if element.tag == "span" and HIDDEN.search(style):
                style = HIDDEN.sub("", style) if responsive or text_size(element) > _SHORT_LABEL else style
            has_own_colour = element.get("class") and _HUE.search(_read(style).fill)
            if element.tag in ("td", "th", "tr", "col", "colgroup") and not has_own_colour:
                style += ";background:none"  # stripes and shading say nothing about one cell
            element.set("style", f"{style};{own}")


def look_of(element: Element) -> Look:
    style, tag = element.get("style", ""), element.tag
    if tag in ("font", "td", "tr"):
        style = f"color:{element.get('color', '')};{style}"
    return _read(style, tag)


def fill_of(element: Element) -> str:
    colour = look_of(element).fill or _colour(element.get("bgcolor", "").lower())
    return "" if colour in _NOT_COLOURS else colour


@functools.lru_cache(4096)
def _read(style: str, tag: str = "") -> Look:
    css: dict[str, str] = {}
    for declaration in f"{_TAG_STYLES.get(tag, '')};{style}".lower().replace("!important", "").split(";"):
        name, _, value = (part.strip() for part in declaration.partition(":"))
        if name in ("margin", "padding") and (sides := value.split()):
            top, _, bottom, left = [*sides, sides[1]][:4] if len(sides) > 2 else (sides * 4)[:4]
            css |= {f"{name}-top": top, f"{name}-bottom": bottom, f"{name}-left": left}
        css[re.sub(r"-line$|(?<=background)-color", "", name).replace("inline-start", "left")] = value
    font, lines, place = (css.get(name, "") for name in ("font", "text-decoration", "vertical-align"))
    shifted = tag == "span" and css.get("position") == "relative" and 0 < _ems(css.get("font-size")) < 1
    drop = _ems(css.get("top")) - _ems(css.get("bottom")) if shifted else 0
    switches = {
        RAISED: place == "super" or tag == "sup" or drop <= -0.25,
        LOWERED: place == "sub" or tag == "sub" or drop >= 0.25,
        ("`", "`"): tag == "code",
        STRUCK: "line-through" in lines,
        ITALIC: re.search("italic|oblique", css.get("font-style", font)),
        BOLD: re.search(r"bold|\b[6-9]00\b", css.get("font-weight", font)),
    }
    colour, fill = _colour(css.get("color", "")), _colour(css.get("background", ""))
    words = {"underlined": "underline" in lines, colour: _HUE.search(colour) and "dark blue" not in colour}
    words[f"{fill} highlight"] = _HUE.search(fill) and tag not in ("td", "th")
    indent = sum(_ems(css.get(name)) for name in ("margin-left", "padding-left", "text-indent"))
    return Look(
        marks=tuple(mark for mark, on in switches.items() if on),
        words=", ".join(word for word, on in words.items() if on),
        fill="" if fill in _NOT_COLOURS else fill,
        indent=min(round(2 * indent), _MAX_INDENT) if indent >= 0.6 else 0,
        gap_above=_ems(css.get("margin-top")) + _ems(css.get("padding-top")) >= 0.6,
        gap_below=_ems(css.get("margin-bottom")) + _ems(css.get("padding-bottom")) >= 0.6,
        own_line=css.get("display") == "block",
        keeps_spaces=css.get("white-space", "").startswith(("pre", "break-spaces")),
        numbers=css.get("list-style-type", css.get("list-style", "")).replace("latin", "alpha"),
    )


def _ems(length: str | None) -> float:
    found = _LENGTH.fullmatch(length or "")
    return float(found[1]) * _EMS[found[2]] if found else 0


def _colour(value: str) -> str:
    """Return the everyday name of the colour that a CSS value starts with, or an empty string."""
    if digits := re.match(r"#?([0-9a-f]{6}|[0-9a-f]{3})\b", value):
        return colour_name(digits[1] if len(digits[1]) == 6 else "".join(c * 2 for c in digits[1]))
    if rgb := re.match(r"rgb\( ?(\d{1,3})[, ]+(\d{1,3})[, ]+(\d{1,3}) ?\)", value):
        return colour_name(bytes(min(int(part), 255) for part in rgb.groups()).hex())
    return name[0] if (name := re.match(r"[a-z]++(?![(-])", value)) else ""
