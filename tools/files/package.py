"""Open Office and OpenDocument files, which are ZIP archives of XML parts that link to each other."""

import posixpath
import zipfile
from collections.abc import Iterator
from typing import IO, Any, NamedTuple
from urllib.parse import unquote

from lxml import etree

from tools.files.input_file import InputFile, password_error

Element = Any  # lxml has no type information of its own

OFF = ("0", "false", "none", "off")
"""The values that turn a switch off."""

_ENCRYPTED = 0x1  # among a ZIP member's flags
_SAFE_PARSING = {"resolve_entities": False, "no_network": True, "remove_comments": True, "remove_pis": True}


class PartLink(NamedTuple):
    """A link from one part to another, or to an address outside the file."""

    kind: str
    """Such as `styles`, `image` or `hyperlink`."""
    target: str
    external: bool


class Package:
    """An open Office or OpenDocument file. A part is named by its path in the archive."""

    def __init__(self, source: InputFile, converted: IO[bytes] | None = None) -> None:
        """Open the source's file, or what it was converted to."""
        self.source = source
        self._zip = zipfile.ZipFile(converted or source.path)
        self._members = {}
        self._links: dict[str, dict[str, PartLink]] = {}
        unpacked_bytes = 0
        for member in self._zip.infolist():
            if member.flag_bits & _ENCRYPTED:
                raise password_error()
            unpacked_bytes += member.file_size
            part = member.filename.replace("\\", "/")
            self._members[part.lower()] = member
        source.budget.spend(unpacked_bytes)

    def __contains__(self, part: str) -> bool:
        return part.lower() in self._members

    def content(self, part: str) -> bytes:
        """Return a part's bytes."""
        return self._zip.read(self._members[part.lower()])

    def xml(self, part: str, *unwanted_tags: str) -> Element:
        """Return a part's XML without namespaces, so that Strict and ordinary files read alike."""
        root = etree.fromstring(self.content(part), etree.XMLParser(**_SAFE_PARSING))
        etree.strip_elements(root, etree.Entity, *["{*}" + tag for tag in unwanted_tags], with_tail=False)
        return without_namespaces(root)

    def stream(self, part: str, *tags: str) -> Iterator[Element]:
        """Yield a large part's elements with these tags, namespaces kept, freeing each after use."""
        in_any_namespace = ["{*}" + tag for tag in tags]
        with self._zip.open(self._members[part.lower()]) as file:
            for _, element in etree.iterparse(file, tag=in_any_namespace, **_SAFE_PARSING):
                yield element
                element.clear()
                while element.getprevious() is not None:
                    del element.getparent()[0]

    def links(self, part: str) -> dict[str, PartLink]:
        """Return a part's links by id, leaving out links to parts that are missing."""
        if part not in self._links:
            self._links[part] = self._read_links(part)
        return self._links[part]

    def linked(self, part: str, kind: str) -> list[str]:
        """Return the parts of one kind, such as `styles`, that a part links to."""
        targets = []
        for link in self.links(part).values():
            if link.kind == kind and not link.external:
                targets.append(link.target)
        return targets

    def target(self, part: str, link_id: str | None) -> str | None:
        """Return the part that a link leads to, or None if it leads outside this file."""
        link = self.links(part).get(link_id or "")
        if link is None or link.external:
            return None
        return link.target

    def main_part(self) -> str:
        """Return the part that holds the document, the workbook or the presentation."""
        return self.linked("", "officeDocument")[0]

    def save_file(self, part: str) -> str:
        """Save a part in the workspace, and return the `[Embedded file …]` text that stands for it."""
        saved = self.source.save(posixpath.basename(part), [self.content(part)])
        return f"[Embedded file {saved.as_posix()}]"

    def save_picture(self, part: str | None, description: str = "") -> str:
        """Save a part in the workspace, and return the `[Picture …]` text that stands for it."""
        if part and part in self:
            return self.source.save_picture(part, self.content(part), description)
        if description:
            return f"[Picture that is not in the file: {description}]"
        return "[Picture that is not in the file]"

    def _read_links(self, part: str) -> dict[str, PartLink]:
        folder, name = posixpath.split(part)
        listing = posixpath.join(folder, "_rels", f"{name}.rels")
        if listing not in self:
            return {}
        links = {}
        for entry in self.xml(listing):
            target = entry.get("Target", "")
            external = entry.get("TargetMode") == "External"
            if not external:
                path = posixpath.join(folder, unquote(target))
                target = posixpath.normpath(path).lstrip("/")
                if target not in self:
                    continue
            kind = posixpath.basename(entry.get("Type", ""))
            links[entry.get("Id")] = PartLink(kind, target, external)
        return links


def without_namespaces(root: Element) -> Element:
    """Strip the namespaces from tags and attributes, in place. `r:id` becomes `r_id`."""
    for element in root.iter(etree.Element):
        element.tag = element.tag.rpartition("}")[2]
        for name, text in element.items():
            if name[0] != "{":
                continue
            namespace, _, short_name = name.rpartition("}")
            if namespace.endswith("relationships"):
                element.set(f"r_{short_name}", text)
            elif not namespace.endswith("calcext:1.0"):  # LibreOffice's doubles of standard attributes
                element.set(short_name, text)
    for choices in root.iter("AlternateContent"):  # the same thing twice, for newer and older programs
        del choices[1:]
    return root


def value(element: Element, path: str, attribute: str = "val") -> str | None:
    """Return a setting such as the 24 in `<sz val="24"/>`: an attribute of the first element at `path`.

    Return None if there is no such attribute, or if `element` itself is None.
    """
    if element is None:
        return None
    setting = element.find(path)
    if setting is None:
        return None
    text: str | None = setting.get(attribute)
    return text


def is_on(element: Element, path: str) -> bool:
    """Return whether a switch such as `<b/>` is present and not turned off. `element` may be None."""
    if element is None:
        return False
    switch = element.find(path)
    return switch is not None and switch.get("val") not in OFF
