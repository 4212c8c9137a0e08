"""Replace each formula of a web page with its TeX, once."""

import itertools
import re

from tools.files.html.elements import collapse_spaces
from tools.files.package import Element

# KaTeX, MathJax and Wikipedia put a drawn copy beside the MathML, and both inside one of these.
_WRAPPER_NAME = re.compile(r"(^| )(katex|mwe-math-element|MathJax\w*|mjx-container)( |$)")
# With more than these, the wrapper holds more than the one formula.
_MOST_WRAPPERS = 2
_MOST_WRAPPED_ELEMENTS = 3
_STYLE_AROUND_FORMULA = re.compile(r"^\{\\(?:display|text)style (.*)\}$")  # Wikipedia adds it to each

_UNSEEN_TAGS = ("annotation", "annotation-xml", "mphantom")
_SCRIPT_SIGNS = {"msup": "^", "msub": "_", "munder": "_", "msubsup": "_^", "munderover": "_^"}
_SEPARATORS = {"mtr": " & ", "mlabeledtr": " & ", "mtable": r" \\ "}
_COMMANDS = {"msqrt": r"\sqrt", "mtext": r"\text", "menclose": r"\enclose"}
_FONTS = {"bold": r"\mathbf", "double-struck": r"\mathbb", "script": r"\mathcal", "fraktur": r"\mathfrak"}
_ZERO_LENGTH = re.compile(r"0[.0]*[a-z]*")
_INVISIBLE_OPERATORS = "\u2061\u2062\u2063"
_ESCAPES = str.maketrans({"{": r"\{", "}": r"\}"} | dict.fromkeys(_INVISIBLE_OPERATORS, ""))


def replace_formulas(root: Element) -> None:
    """Replace MathJax's scripts, MathML and Wikipedia's pictures of formulas with `$TeX$`."""
    for script in root.xpath("//script[starts-with(@type, 'math/tex')]"):
        _remove_drawn_copies(script)
        _replace(script, script.text or "")
    for math in root.xpath("//math[not(ancestor::math)]"):
        tex = math.get("alttext") or _annotated_tex(math) or _tex(math)
        _replace(_with_drawn_copy(math), tex)
    for picture in root.xpath("//img[@alt][contains(@class, 'mwe-math')]"):
        _replace(picture, picture.get("alt"))


def _remove_drawn_copies(script: Element) -> None:
    """Remove what MathJax drew for a formula, which stands right before the formula's script."""
    for previous in script.itersiblings(preceding=True):
        has_text_after = (previous.tail or "").strip()
        if has_text_after or "MathJax" not in previous.get("class", ""):
            return
        previous.drop_tree()


def _with_drawn_copy(math: Element) -> Element:
    """Return the element that holds both the MathML and its drawn copy, or else the MathML."""
    wrappers = []
    for ancestor in math.iterancestors():
        if _WRAPPER_NAME.search(f"{ancestor.tag} {ancestor.get('class', '')}"):
            wrappers.append(ancestor)
    if 0 < len(wrappers) <= _MOST_WRAPPERS and len(wrappers[-1]) <= _MOST_WRAPPED_ELEMENTS:
        return wrappers[-1]
    return math


def _annotated_tex(math: Element) -> str:
    """Return the TeX that the MathML was made from, if it says."""
    for annotation in math.iter("annotation"):
        if "tex" in annotation.get("encoding", "").lower():
            return annotation.text or ""
    return ""


def _replace(element: Element, tex: str) -> None:
    """Turn an element into one that holds only the TeX. It stays on its own line if it was."""
    tex = _STYLE_AROUND_FORMULA.sub(r"\1", collapse_spaces(tex)).strip()
    is_block = element.tag == "div" or element.get("display") in ("block", "true")
    element.clear(keep_tail=True)
    element.tag = "div" if is_block else "span"
    if tex:
        element.text = f"${tex}$"


def _tex(element: Element) -> str:
    """Return MathML as TeX. Symbols stay as they are, and an unknown element gives what it holds."""
    tag = element.tag
    if tag in _UNSEEN_TAGS:
        return ""
    parts = [_tex(child) + (child.tail or "").strip() for child in element]

    if tag == "mfrac" and _ZERO_LENGTH.fullmatch(element.get("linethickness", "")):  # as in a binomial
        return _braced(r" \atop ".join(parts))
    if tag in _SCRIPT_SIGNS and len(parts) == len(_SCRIPT_SIGNS[tag]) + 1:
        return _with_scripts(element, parts)
    match tag, parts:
        case "mfrac", [numerator, denominator]:
            return r"\frac" + _braced(numerator) + _braced(denominator)
        case "mroot", [radicand, degree]:
            return rf"\sqrt[{degree}]" + _braced(radicand)
        case "mover", [base, above]:
            return r"\overset" + _braced(above) + _braced(base)
        case "mmultiscripts", [_, *_]:
            return _with_scripts_on_both_sides(element, parts)
        case "mfenced", _:
            separator = element.get("separators", ",").strip()[:1]
            return f"{element.get('open', '(')}{separator.join(parts)}{element.get('close', ')')}"
    return _in_sequence(element, parts)


def _with_scripts(element: Element, parts: list[str]) -> str:
    """Return a base with its subscript, its superscript or both."""
    tex, *scripts = parts
    base_has_parts = len(element[0]) > 0
    if base_has_parts:
        tex = _grouped(tex)
    for sign, script in zip(_SCRIPT_SIGNS[element.tag], scripts, strict=True):
        tex += sign + _grouped(script)
    return tex


def _with_scripts_on_both_sides(element: Element, parts: list[str]) -> str:
    """Return `<mmultiscripts>`: a base, the scripts after it, `<mprescripts/>`, and the scripts before it."""
    divider = len(parts)
    if (prescripts := element.find("mprescripts")) is not None:
        divider = element.index(prescripts)
    tex = _grouped(parts[0]) + _script_pairs(parts[1:divider])
    if before := _script_pairs(parts[divider + 1 :]):
        return "{}" + before + tex
    return tex


def _script_pairs(scripts: list[str]) -> str:
    """Return scripts that are a subscript and a superscript in turn. An empty one only keeps its turn."""
    tex = ""
    for sign, script in zip(itertools.cycle("_^"), scripts):
        if script:
            tex += sign + _grouped(script)
    return tex


def _in_sequence(element: Element, parts: list[str]) -> str:
    """Return an element that sets its own text and its parts one after the other."""
    tag = element.tag
    own_text: str = (element.text or "").strip().translate(_ESCAPES)
    text = own_text + _SEPARATORS.get(tag, "").join(parts)
    if tag == "mtable":
        return r"\begin{matrix}" + text + r"\end{matrix}"

    command = _COMMANDS.get(tag) or _FONTS.get(element.get("mathvariant"))
    if command and not text:
        return ""
    if command and tag == "mtext" and not parts:
        return command + _braced(element.text)  # with the spaces at its ends
    if command:
        return command + _braced(text)

    is_function_name = tag == "mi" and len(text) > 1
    if tag == "mspace" or is_function_name:
        return f" {text} "
    return text


def _braced(tex: str) -> str:
    return "{" + tex + "}"


def _grouped(tex: str) -> str:
    """Return TeX as one argument: in braces, unless it is a single character."""
    if len(tex) == 1:
        return tex
    return _braced(tex)
