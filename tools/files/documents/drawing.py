"""Read what Word, PowerPoint and Excel files share: shapes, pictures, charts and SmartArt."""

import io
import itertools
import zipfile
from collections import defaultdict
from collections.abc import Iterator

from lxml import etree

from tools.files.colours import text_colour, unusual_colour
from tools.files.marks import Marks, marks_of, numeral, styled_text
from tools.files.package import OFF, Element, Package, value
from tools.files.sheets.formats import typed_value
from tools.files.sheets.sheet import value_text
from tools.files.source import Block
from tools.files.table import Table

_PICTURE_TAGS = ("blip", "imagedata")
_EMBEDDED_TAGS = ("oleObj", "OLEObject", "videoFile", "audioFile")
_BULLET = "[self::buAutoNum or self::buChar or self::buNone]"
_EQUATION_DOCUMENT = (
    '<w:document xmlns="{0}/officeDocument/2006/math" xmlns:w="{0}/wordprocessingml/2006/main">'
    "<w:body><w:p>{1}</w:p></w:body></w:document>"
)


def equation(element: Element) -> str:
    """Return an `oMath` element as TeX. anydoc reads only whole files, so it gets one with nothing else."""
    etree.strip_elements(element, "del", "moveFrom")
    try:
        import anydoc
    except ImportError:  # it has no wheel for Windows on ARM
        return f"[Equation, without its layout and operators: {' '.join(element.xpath('.//t/text()'))}]"
    etree.strip_tags(element, "ins", "moveTo")
    markup = etree.tostring(element, encoding="unicode", with_tail=False)
    with zipfile.ZipFile(file := io.BytesIO(), "w") as document:
        document.writestr(
            "word/document.xml", _EQUATION_DOCUMENT.format("http://schemas.openxmlformats.org", markup)
        )
    return anydoc.to_markdown_bytes(file.getvalue(), "docx").strip()


def shape_text(package: Package, part: str, body: Element) -> str:
    lines = []
    lists: dict[int, tuple[object, Iterator[int]]] = {}  # by level: the style, and the numbers to come
    for paragraph in body.iter("p"):
        runs = [(_run_text(run), _marks(package, part, run)) for run in paragraph]
        if text := styled_text(runs).strip():
            level = int(value(paragraph, "pPr", "lvl") or 0)
            own, inherited = "pPr/*", f"../lstStyle/lvl{level + 1}pPr/*"
            bullets = paragraph.xpath(own + _BULLET) or paragraph.xpath(inherited + _BULLET)
            kind = next(((item.tag, item.get("type"), item.get("startAt", "1")) for item in bullets), None)
            goes_on = level in lists and lists[level][0] == kind
            lists = {depth: old for depth, old in lists.items() if depth < level + goes_on}
            label = "- " if level or (kind and kind[0] == "buChar") else ""
            if kind and kind[0] == "buAutoNum":
                _, numbers = lists.setdefault(level, (kind, itertools.count(int(kind[2]))))
                label = f"{numeral(next(numbers), kind[1] or '')}. "
            lines.append(f"{'  ' * level}{label}{text}")
    return "\n".join(lines)


def graphics(package: Package, part: str, frame: Element) -> Iterator[Block]:
    """Yield the pictures, charts, diagrams and embedded files in a drawing."""
    description = next(iter(frame.xpath(".//docPr/@descr | .//cNvPr/@descr")), "")
    for item in frame.iter(*_PICTURE_TAGS, "chart", "relIds", *_EMBEDDED_TAGS):
        link_id = item.get("r_embed") or item.get("r_id") or item.get("r_dm") or item.get("r_link")
        target = package.target(part, link_id)
        if item.tag in _PICTURE_TAGS:
            yield package.save_picture(target, description)
        elif target and item.tag == "chart":
            yield from _chart(package.xml(target))
        elif target and item.tag == "relIds":
            yield _diagram(package.xml(target))
        elif target:
            yield package.save_file(target)


def _run_text(run: Element) -> str:
    if equations := list(run.iter("oMath")):
        return " ".join(map(equation, equations))
    return "\n" if run.tag == "br" else "".join(t.text or "" for t in run.iter("t"))


def _marks(package: Package, part: str, run: Element) -> Marks:
    if (properties := run.find("rPr")) is None:
        return ()
    link = package.links(part).get(value(properties, "hlinkClick", "r_id") or "")
    on = {name: text for name, text in properties.items() if text not in (*OFF, "noStrike")}.get
    rise, highlight = on("baseline", ""), unusual_colour(value(properties, "highlight/srgbClr"))
    marks = marks_of(
        (rise[:1].isdigit(), rise[:1] == "-", on("strike"), on("i"), on("b")),
        underlined=on("u") and not link,
        colour=text_colour(value(properties, "solidFill/srgbClr")),
        fill=highlight and f"{highlight} highlight",
    )
    return (*marks, ("[", f"]({link.target})")) if link and link.external else marks


def _chart(chart: Element) -> Iterator[Block]:
    """Yield a chart's title, and the data that it plots as tables."""

    def title(owner: Element) -> str:
        return "".join(owner.xpath("title//t/text() | title//v/text()"))

    kinds = dict.fromkeys(series.getparent().tag.removesuffix("Chart") for series in chart.iter("ser"))
    name = " ".join(filter(None, ["Chart", f"({', '.join(kinds)})", *map(title, chart.iter("chart"))]))
    axes = ", ".join(filter(None, map(title, chart.iter("catAx", "dateAx", "valAx"))))
    yield f"[{name}; axes: {axes}]" if axes else f"[{name}]"
    # Series with the same categories share a table.
    tables: dict[tuple[tuple[int, str], ...], list[tuple[str, dict[int, str]]]] = defaultdict(list)
    for number, series in enumerate(chart.iter("ser"), 1):
        label = " ".join(series.xpath("tx//v/text()")) or f"Series {number}"
        if points := _points(series, "val//pt | yVal//pt"):
            tables[tuple(_points(series, "cat//pt | xVal//pt").items())].append((label, points))
        else:
            yield f"{label} plots {' '.join(series.xpath('.//f/text()'))}"
    for categories, columns in tables.items():
        labels = dict(categories)
        indexes = sorted({index for _, points in columns for index in points})
        rows = [[labels.get(i, str(i + 1)), *(points.get(i, "") for _, points in columns)] for i in indexes]
        yield Table([["Category", *(label for label, _ in columns)], *rows], name, 1)


def _points(series: Element, path: str) -> dict[int, str]:
    points: dict[int, str] = {}
    for point in series.xpath(path):
        index, text, cache = int(point.get("idx", 0)), point.findtext("v") or "", point.getparent()
        if cache.tag.startswith("num") and text.lstrip("-")[:1].isdigit():
            text = value_text(typed_value(float(text), cache.findtext("formatCode")))
        points[index] = f"{text} / {points[index]}" if index in points else text
    return points


def _diagram(model: Element) -> str:
    """Return a SmartArt diagram as an indented list."""
    texts = {
        point.get("modelId"): " ".join("".join(p.xpath(".//t/text()")) for p in point.iter("p")).strip()
        for point in model.iter("pt")
    }
    children = defaultdict(list)
    for link in sorted(model.iter("cxn"), key=lambda link: int(link.get("srcOrd", 0))):
        if link.get("type", "parOf") == "parOf":
            children[link.get("srcId")].append(link.get("destId"))

    def lines(node: str, depth: int) -> Iterator[str]:
        if text := texts.pop(node, ""):
            yield f"{'  ' * depth}- {text}"
        for child in children.pop(node, []):
            yield from lines(child, depth + bool(text))

    roots = [*model.xpath(".//pt[@type='doc']/@modelId"), *texts]
    return "\n".join(["[SmartArt]", *(line for root in roots for line in lines(root, 0))])
