"""Read a SmartArt diagram, which is a tree of points (`pt`) that are joined by connections (`cxn`)."""

from collections import defaultdict
from collections.abc import Iterator

from tools.files.package import Element


def smartart_text(diagram: Element) -> str:
    """Return a diagram as an indented list."""
    texts = {point.get("modelId"): _point_text(point) for point in diagram.iter("pt")}
    children = _children_by_parent(diagram)
    visited = set()

    def lines_from(point_id: str, depth: int) -> Iterator[str]:
        if point_id in visited:
            return
        visited.add(point_id)
        if text := texts.get(point_id):
            yield f"{'  ' * depth}- {text}"
            depth += 1
        for child_id in children[point_id]:
            yield from lines_from(child_id, depth)

    lines = ["[SmartArt]"]
    roots = diagram.xpath(".//pt[@type='doc']/@modelId")
    for point_id in [*roots, *texts]:  # after the roots, any point that they do not lead to
        lines += lines_from(point_id, depth=0)
    return "\n".join(lines)


def _point_text(point: Element) -> str:
    paragraphs = ["".join(paragraph.xpath(".//t/text()")) for paragraph in point.iter("p")]
    return " ".join(paragraphs).strip()


def _children_by_parent(diagram: Element) -> defaultdict[str, list[str]]:
    """Return the ids of the points that are under each point, in their order."""
    children = defaultdict(list)
    for connection in sorted(diagram.iter("cxn"), key=lambda connection: int(connection.get("srcOrd", 0))):
        if connection.get("type", "parOf") == "parOf":  # "parent of"; the other types are about the layout
            children[connection.get("srcId")].append(connection.get("destId"))
    return children
