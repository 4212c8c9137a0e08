"""Read the drawings that Word, PowerPoint and Excel files share: the text of shapes, and what is embedded."""

from collections.abc import Iterator
from typing import NamedTuple

from tools.files.blocks import Block
from tools.files.colours import text_colour, unusual_colour
from tools.files.documents.charts import chart_blocks
from tools.files.documents.equations import equation_text
from tools.files.documents.smartart import smartart_text
from tools.files.marks import Mark, Marks, TextRun, marks_for, numeral, styled_text
from tools.files.package import OFF, Element, Package, value
from tools.files.symbol_fonts import as_seen, bullet_label, is_symbol_code

_PICTURE_TAGS = ("blip", "imagedata")
_CHART_TAG = "chart"
_SMARTART_TAG = "relIds"
_FILE_TAGS = ("oleObj", "OLEObject", "videoFile", "audioFile")

_IS_BULLET = "[self::buAutoNum or self::buChar or self::buNone]"
_OFF = (*OFF, "noStrike", "")


class _Bullet(NamedTuple):
    """What a paragraph says is to stand before it."""

    tag: str = "buNone"
    """`buAutoNum` for a number, `buChar` for a sign, or `buNone`."""
    number_style: str = ""
    first_number: str = "1"
    sign: str = "-"


class _ListLabels:
    """Gives a shape's paragraphs their bullets and numbers. They must be asked about in their order."""

    def __init__(self) -> None:
        self._latest: dict[int, tuple[_Bullet, int]] = {}
        """For each level that is in a numbered list, the bullet and the number of its last item."""

    def next_label(self, level: int, bullet: _Bullet) -> str:
        """Return what stands before the next paragraph: `- `, a number such as `2. `, or nothing."""
        previous_bullet, previous_number = self._latest.get(level, (None, 0))
        # A paragraph ends the lists that are as deep as it is, or deeper, unless it is their next item.
        self._latest = {outer: item for outer, item in self._latest.items() if outer < level}

        if bullet.tag == "buAutoNum":
            number = int(bullet.first_number)
            if bullet == previous_bullet:
                number = previous_number + 1
            self._latest[level] = (bullet, number)
            return f"{numeral(number, bullet.number_style)}. "
        if level or bullet.tag == "buChar":
            return f"{bullet.sign} "
        return ""


def shape_text(package: Package, part: str, shape: Element) -> str:
    """Return the paragraphs of a shape or a table's cell as Markdown. `part` is the one that holds it."""
    labels = _ListLabels()
    lines = []
    for paragraph in shape.iter("p"):
        pieces = [child for child in paragraph if child.tag not in ("pPr", "endParaRPr")]
        runs = [TextRun(_run_text(run), _run_marks(package, part, run)) for run in pieces]
        text = styled_text(runs).strip()
        if not text:
            continue
        level = int(value(paragraph, "pPr", "lvl") or 0)
        label = labels.next_label(level, _bullet_of(paragraph, level))
        lines.append("  " * level + label + text)
    return "\n".join(lines)


def graphics(package: Package, part: str, frame: Element) -> Iterator[Block]:
    """Yield the pictures, charts, diagrams and embedded files in a drawing."""
    description = str(frame.xpath("string(.//docPr/@descr | .//cNvPr/@descr)"))
    for graphic in frame.iter(*_PICTURE_TAGS, _CHART_TAG, _SMARTART_TAG, *_FILE_TAGS):
        link_id = (
            graphic.get("r_embed") or graphic.get("r_id") or graphic.get("r_dm") or graphic.get("r_link")
        )
        target = package.target(part, link_id)
        if graphic.tag in _PICTURE_TAGS:
            yield package.save_picture(target, description)
        elif not target:
            continue
        elif graphic.tag == _CHART_TAG:
            yield from chart_blocks(package.xml(target))
        elif graphic.tag == _SMARTART_TAG:
            yield smartart_text(package.xml(target))
        else:
            yield package.save_file(target)


def _bullet_of(paragraph: Element, level: int) -> _Bullet:
    """Return a paragraph's own bullet, or else the one that its shape gives to that level."""
    bullets = paragraph.xpath(f"pPr/*{_IS_BULLET}")
    if not bullets:
        bullets = paragraph.xpath(f"../lstStyle/lvl{level + 1}pPr/*{_IS_BULLET}")
    if not bullets:
        return _Bullet()
    bullet = bullets[0]
    sign = bullet_label(bullet.get("char"), value(bullet, "../buFont", "typeface"))
    return _Bullet(bullet.tag, bullet.get("type", ""), bullet.get("startAt", "1"), sign)


def _run_text(run: Element) -> str:
    if equations := list(run.iter("oMath")):
        return " ".join(equation_text(equation) for equation in equations)
    if run.tag == "br":
        return "\n"
    text = "".join(piece.text or "" for piece in run.iter("t"))
    text_font = value(run, "rPr/latin", "typeface")
    if text.isascii():
        return as_seen(text, text_font)
    symbol_font = value(run, "rPr/sym", "typeface") or text_font  # for what Insert Symbol writes
    return "".join(as_seen(letter, symbol_font if is_symbol_code(letter) else text_font) for letter in text)


def _run_marks(package: Package, part: str, run: Element) -> Marks:
    """Return the marks for how a run looks, and for its link if that leads out of the file."""
    properties = run.find("rPr")
    if properties is None:
        return ()
    on = {name: setting for name, setting in properties.items() if setting not in _OFF}
    link = package.links(part).get(value(properties, "hlinkClick", "r_id") or "")
    rise = on.get("baseline", "")  # such as 30000 for a superscript, and -25000 for a subscript
    marks = marks_for(
        raised=rise[:1].isdigit(),
        lowered=rise.startswith("-"),
        struck="strike" in on,
        italic="i" in on,
        bold="b" in on,
        underlined="u" in on and link is None,
        colour=text_colour(value(properties, "solidFill/srgbClr")),
        highlight=unusual_colour(value(properties, "highlight/srgbClr")),
    )
    if link and link.external:
        return (*marks, Mark("[", f"]({link.target})"))
    return marks
