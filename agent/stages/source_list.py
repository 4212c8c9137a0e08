"""Reads the citations out of a model's explanation. It is asked for lines such as these, and often strays:

[1] https://example.org/tower "The tower is 330 m tall."
[2] sales.xlsx, cell B7 "4210"
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from agent.stages.links import same_page_key, urls_in, with_code_blanked
from agent.task import Citation

_MOST_PLACE_CHARS = 60
_MOST_ENTRY_CHARS = 3000  # a model that is stuck can fill a line, and the patterns below would take minutes
_MOST_HEADING_CHARS = 30
_NUMBERED = re.compile(r"\s*(?:[-*•]\s+)?\**\[\^?(?P<number>\d{1,2})\](?!\()\**[:.]?\s*")  # - [^1]:
_LIST_ITEM = re.compile(r"\s*(?:(?P<number>\d{1,2})[.)]|[-*•])\s+")
_HEADING = re.compile(r"(?i)^[#*_ ]*(?:sources?|references?|citations?)[*_ ]*(?::[*_ ]*|$)")  # **Sources:**
_OTHER_HEADING = re.compile(r"#+ .*|[*_]*\w+[*_]*:[*_]*|[-*_]{3,}")  # Quellen: or a rule
_CONTINUATION = re.compile(r"\s*[>\"“„«]|\s+\S")
_FILE_NAME = re.compile(r"[\w./\\-]{0,200}\w\.[A-Za-z]\w{1,6}\b(?:/[^\s\"“,]*)?")  # or a URL with no scheme
_QUOTATION = re.compile(r"[\"“„«「](?P<double>.+)[\"”“»」]|(?<!\w)['‘](?P<single>.+)['’](?!\w)")
_BETWEEN_QUOTATIONS = re.compile(r"[\"”]\s*(?:[,;…]|,? ?and|\.{3})\s*[\"“]")  # "one" and "two"
_NAMES_A_PLACE = re.compile(r"(?i)\d|\b(?:sheet|column|section|table)\b")
_AROUND_A_PLACE = " ,:;.–—-()[]<>*_`\"“”'"
_MARK = re.compile(r"(?<![!\\])\[\^?([1-9]\d?)\](?![(:])")  # [1]
_PICTURE = re.compile(r"!\[[^\]\n]{0,300}\]\([^)\n]{0,1000}\)")


@dataclass(frozen=True)
class Explanation:
    """What a model wrote to go under its answer."""

    text: str = ""
    """Its Markdown, without the list of sources."""
    citations: tuple[Citation, ...] = ()


def read_explanation(reply: str, known_names: Collection[str] = ()) -> Explanation:
    """Take the list of sources out of a reply. A link in the text, or a [3] with no line, is a citation too.

    `known_names` are sources that are no URL. One with spaces in it could not be told from other words.
    """
    text, entries = _cut_out_entries(reply, known_names)
    citations: list[Citation] = []
    for number, entry in entries:
        citations.append(_as_citation(number or next_number(citations), entry, known_names))

    prose = _PICTURE.sub("", with_code_blanked(text))
    listed = {citation.number for citation in citations}
    marked = set(map(int, _MARK.findall(prose)))
    for number in sorted(marked - listed):
        citations.append(Citation(number, ""))
    return Explanation(text, with_links(citations, urls_in(prose)))


def with_links(citations: Sequence[Citation], urls: Sequence[str]) -> tuple[Citation, ...]:
    """Return the citations, and one more for each of the URLs that is not among them."""
    found = list(citations)
    for url in urls:
        if all(same_page_key(url) != same_page_key(citation.source) for citation in found):
            found.append(Citation(next_number(found), url))
    return tuple(found)


def next_number(citations: Sequence[Citation]) -> int:
    return max((citation.number for citation in citations), default=0) + 1


def _cut_out_entries(reply: str, known_names: Collection[str]) -> tuple[str, list[tuple[int, str]]]:
    """Return the reply without its list of sources, and each entry with its number, which may be 0."""
    kept: list[str] = []
    entries: list[tuple[int, str]] = []
    is_in_list = False
    lines = reply.split("\n")
    for line, blanked in zip(lines, with_code_blanked(reply).split("\n"), strict=True):
        if is_in_list or _NUMBERED.match(line) or _HEADING.match(blanked):
            line = line[:_MOST_ENTRY_CHARS]
        heading = _HEADING.match(blanked)
        if heading:
            is_in_list = True
            line = line[heading.end() :]
        start = _NUMBERED.match(line)
        is_code = not is_in_list and not blanked.strip()  # the list itself is sometimes fenced
        if start and not is_code and (is_in_list or _is_entry(line[start.end() :], known_names)):
            if not is_in_list:
                _drop_heading(kept)
            is_in_list = True
            entries.append((int(start["number"]), line[start.end() :]))
        elif not is_in_list:
            kept.append(line)
        elif not line.strip("` "):
            continue
        elif entries and _continues_entry(line, known_names):
            number, entry = entries.pop()
            entries.append((number, f"{entry} {line.lstrip('>-* ')}"))
        elif _source_in(line, known_names):
            entries.append(_list_item(line))
        elif not heading:  # the text goes on. "Sources: none" is dropped.
            is_in_list = False
            kept += ["", line]
    return "\n".join(kept).strip(), entries


def _is_entry(words: str, known_names: Collection[str]) -> bool:
    """Whether what follows a [1] names a source, and is no sentence, as in "[1] says that"."""
    source = _source_in(words, known_names)
    return bool(source) and (words.startswith(source) or not words[0].islower())


def _continues_entry(line: str, known_names: Collection[str]) -> bool:
    """Whether a line is the quotation of the entry above it."""
    outside_quotation = _QUOTATION.sub("", line)
    return bool(_CONTINUATION.match(line)) and not _source_in(outside_quotation, known_names)


def _list_item(line: str) -> tuple[int, str]:
    item = _LIST_ITEM.match(line)
    if not item:
        return 0, line
    return int(item["number"] or 0), line[item.end() :]


def _drop_heading(lines: list[str]) -> None:
    """Remove from the end of the text a heading for the sources, which can be in any language."""
    while lines and not lines[-1].strip():
        lines.pop()
    if lines and len(lines[-1]) <= _MOST_HEADING_CHARS and _OTHER_HEADING.fullmatch(lines[-1].strip()):
        lines.pop()


def _source_in(entry: str, known_names: Collection[str]) -> str:
    """Return the URL or the file that an entry names. One within its quotation is a last resort."""
    for text in (_QUOTATION.sub(" ", entry), entry):
        named = [name for name in known_names if re.search(rf"(?<![\w/.-]){re.escape(name)}(?!\w)", text)]
        found = urls_in(text) or sorted(named, key=len, reverse=True) or _FILE_NAME.findall(text)
        if found:
            return str(found[0])
    return ""


def _as_citation(number: int, entry: str, known_names: Collection[str]) -> Citation:
    source = _source_in(entry, known_names)
    if not source:  # it is named in words, such as "Wikipedia"
        source = _QUOTATION.sub("", entry).strip(_AROUND_A_PLACE)
    before = ""
    after = entry
    if source:
        before, _, after = entry.partition(source)
    if before.endswith(('"', "“", "'")) and after.startswith(('"', "”", "'")):  # the source is in quotes
        before = before[:-1]
        after = after[1:]

    # Before a source, quotation marks are as likely to hold its title.
    quotation = _QUOTATION.search(after) or _QUOTATION.search(before)
    quote = ""
    if quotation:
        quote = _BETWEEN_QUOTATIONS.sub(" … ", quotation["double"] or quotation["single"])
    return Citation(number, source, _place_in(_QUOTATION.sub(" ", after)), quote.strip())


def _place_in(words: str) -> str:
    """Return what stands beside a source if it is a place, such as `page 3`, and not a remark."""
    place = " ".join(words.split()).strip(_AROUND_A_PLACE)
    if len(place) <= _MOST_PLACE_CHARS and _NAMES_A_PLACE.search(place):
        return place
    return ""
