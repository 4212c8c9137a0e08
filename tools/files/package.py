"""Open Office and OpenDocument files, which are ZIP archives of XML parts that link to each other."""

import posixpath
import zipfile
from collections.abc import Iterator
from typing import IO, Any, NamedTuple
from urllib.parse import unquote

from lxml import etree

from tools.files.source import Source, password_error

Element = Any  # lxml has no type information of its own

OFF = ("0", "false", "none", "off")
_SAFE = {"resolve_entities": False, "no_network": True, "remove_comments": True, "remove_pis": True}


class Link(NamedTuple):
    kind: str
    target: str
    external: bool


class Package:
    """An open Office or OpenDocument file. A part is named by its path in the archive."""

    def __init__(self, source: Source, converted: IO[bytes] | None = None) -> None:
        """Open the source's file, or what it was converted to."""
        self.source = source
        self._zip = zipfile.ZipFile(converted or source.path)
        members = self._zip.infolist()
        if any(member.flag_bits & 1 for member in members):
            raise password_error()
        source.budget.spend(sum(member.file_size for member in members))
        self._members = {member.filename.replace("\\", "/").lower(): member for member in members}
        self._links: dict[str, dict[str, Link]] = {}

    def __contains__(self, part: str) -> bool:
        return part.lower() in self._members

    def content(self, part: str) -> bytes:
        return self._zip.read(self._members[part.lower()])

    def xml(self, part: str) -> Element:
        """Return a part's XML without namespaces, so that Strict and ordinary files read alike."""
        root = etree.fromstring(self.content(part), etree.XMLParser(**_SAFE))
        etree.strip_elements(root, etree.Entity, with_tail=False)
        return without_namespaces(root)

    def stream(self, part: str, *tags: str) -> Iterator[Element]:
        """Yield a large part's elements with these tags, namespaces kept, freeing each after use."""
        with self._zip.open(self._members[part.lower()]) as file:
            for _, element in etree.iterparse(file, tag=[f"{{*}}{tag}" for tag in tags], **_SAFE):
                yield element
                element.clear()
                while element.getprevious() is not None:
                    del element.getparent()[0]

    def links(self, part: str) -> dict[str, Link]:
        """Return a part's links by id, leaving out links to parts that are missing."""
        if part not in self._links:
            folder, name = posixpath.split(part)
            listing = posixpath.join(folder, "_rels", f"{name}.rels")
            links = self._links[part] = {}
            for item in self.xml(listing) if listing in self else ():
                target, external = item.get("Target", ""), item.get("TargetMode") == "External"
                if not external:
                    target = posixpath.normpath(posixpath.join(folder, unquote(target))).lstrip("/")
                if external or target in self:
                    links[item.get("Id")] = Link(item.get("Type", "").rpartition("/")[2], target, external)
        return self._links[part]

    def linked(self, part: str, kind: str) -> list[str]:
        """Return the parts of one kind, such as `styles`, that a part links to."""
        return [link.target for link in self.links(part).values() if link.kind == kind and not link.external]

    def target(self, part: str, link_id: str | None) -> str | None:
        """Return the part that a link leads to, or None if it leads outside this file."""
        link = self.links(part).get(link_id or "")
        return link.target if link and not link.external else None

    def main_part(self) -> str:
        return self.linked("", "officeDocument")[0]

    def save_file(self, part: str) -> str:
        saved = self.source.save(part.rpartition("/")[2], [self.content(part)])
        return f"[Embedded file {saved.as_posix()}]"

    def save_picture(self, part: str | None, description: str = "") -> str:
        if part and part in self:
            return self.source.save_picture(part, self.content(part), description)
        caption = f": {description}" if description else ""
        return f"[Picture that is not in the file{caption}]"


def without_namespaces(root: Element) -> Element:
    """Strip the namespaces from tags and attributes, in place. `r:id` becomes `r_id`."""
    for element in root.iter(etree.Element):
        element.tag = element.tag.rpartition("}")[2]
        for name, value in element.items():
            if name[0] == "{":
                space, _, local = name.rpartition("}")
                if not space.endswith("calcext:1.0"):  # LibreOffice's doubles of standard attributes
                    element.set(f"r_{local}" if space.endswith("relationships") else local, value)
    for choices in root.iter("AlternateContent"):  # the same thing twice, for newer and older programs
        del choices[1:]
    return root


def value(element: Element, path: str, attribute: str = "val") -> str | None:
    """Return an attribute of the first element at `path`, or None."""
    found = None if element is None else element.find(path)
    return None if found is None else found.get(attribute)


def is_on(element: Element, path: str) -> bool:
    """Return whether a switch such as `<b/>` is present and not turned off."""
    found = None if element is None else element.find(path)
    return found is not None and found.get("val") not in OFF
