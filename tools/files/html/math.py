"""Replace each formula of a web page with its TeX, once."""

import re

from tools.files.package import Element

# KaTeX, MathJax and Wikipedia put a drawn copy beside the MathML, and both inside one of these.
_WRAPPER = re.compile(r"(^| )(katex|mwe-math-element|MathJax\w*|mjx-container)( |$)")
_LAYOUTS = {
    ("mover", 2): r"\overset{{{1}}}{{{0}}}",
    ("mfrac", 2): r"\frac{{{0}}}{{{1}}}",
    ("mroot", 2): r"\sqrt[{1}]{{{0}}}",
}
_SCRIPTS = {"msup": "^", "msub": "_", "munder": "_", "msubsup": "_^", "munderover": "_^"}
_SEPARATORS = {"mtr": " & ", "mlabeledtr": " & ", "mtable": r" \\ "}
_FONTS = {"bold": r"\mathbf", "double-struck": r"\mathbb", "script": r"\mathcal", "fraktur": r"\mathfrak"}
_ESCAPES = str.maketrans({"{": r"\{", "}": r"\}"} | dict.fromkeys("\u2061\u2062\u2063", ""))


def replace_formulas(root: Element) -> None:
    for script in root.xpath("//script[starts-with(@type, 'math/tex')]"):
        while (drawn := script.getprevious()) is not None and "MathJax" in drawn.get("class", ""):
            if (drawn.tail or "").strip():
                break
            drawn.drop_tree()
        _replace(script, script.text or "")
    for math in root.xpath("//math[not(ancestor::math)]"):
        sources = (note.text for note in math.iter("annotation") if "tex" in note.get("encoding", "").lower())
        wrappers = [e for e in math.iterancestors() if _WRAPPER.search(f"{e.tag} {e.get('class', '')}")]
        whole = wrappers[-1] if 0 < len(wrappers) < 3 and len(wrappers[-1]) < 4 else math
        _replace(whole, math.get("alttext") or next(sources, None) or _tex(math))
    for picture in root.xpath("//img[@alt][contains(@class, 'mwe-math')]"):
        _replace(picture, picture.get("alt"))


def _replace(element: Element, tex: str) -> None:
    tex = re.sub(r"^\{\\(?:display|text)style (.*)\}$", r"\1", " ".join(tex.split())).strip()
    block = element.tag == "div" or element.get("display") in ("block", "true")
    element.clear(keep_tail=True)
    element.tag, element.text = "div" if block else "span", tex and f"${tex}$"


def _tex(element: Element) -> str:
    """Return MathML as TeX. Symbols stay as they are, and an unknown element gives what it holds."""
    tag, own = element.tag, (element.text or "").strip().translate(_ESCAPES)
    if tag in ("annotation", "annotation-xml", "mphantom"):
        return ""
    parts = [_tex(child) + (child.tail or "").strip() for child in element]
    groups = [part if len(part) == 1 else f"{{{part}}}" for part in parts]
    if tag == "mfrac" and re.fullmatch(r"0[.0]*[a-z]*", element.get("linethickness", "")):
        return "{" + r" \atop ".join(parts) + "}"
    if layout := _LAYOUTS.get((tag, len(parts))):
        return layout.format(*parts)
    if tag in _SCRIPTS and len(parts) == len(_SCRIPTS[tag]) + 1:
        base = groups[0] if len(element[0]) else parts[0]
        return base + "".join(map(str.__add__, _SCRIPTS[tag], groups[1:]))
    if tag == "mmultiscripts" and parts:
        split = next((i for i, child in enumerate(element) if child.tag == "mprescripts"), len(parts))
        after, before = (
            "".join(f"{'_^'[i % 2]}{group}" for i, group in enumerate(scripts) if group != "{}")
            for scripts in (groups[1:split], groups[split + 1 :])
        )
        return f"{before and '{}'}{before}{groups[0]}{after}"
    if tag == "mfenced":
        inside = element.get("separators", ",").strip()[:1].join(parts)
        return "".join((element.get("open", "("), inside, element.get("close", ")")))
    text = own + _SEPARATORS.get(tag, "").join(parts)
    if tag == "mtable":
        return rf"\begin{{matrix}}{text}\end{{matrix}}"
    command = {"msqrt": r"\sqrt", "mtext": r"\text", "menclose": r"\enclose"}.get(tag)
    if command := command or _FONTS.get(element.get("mathvariant")):
        return text and f"{command}{{{text if len(element) or tag != 'mtext' else element.text}}}"
    return f" {text} " if tag == "mspace" or (tag == "mi" and len(text) > 1) else text
