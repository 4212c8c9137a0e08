"""Checks citations against what was read (readings.py), with no model call.

A citation passes if its source was read and has its quotation. Whether that supports the claim is not judged.
"""

from __future__ import annotations

import contextlib
import itertools
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from agent.stages.links import same_page_key, urls_in, with_code_blanked
from agent.stages.quotes import has_quote, is_same_text
from agent.task import Citation, Reading
from tools import ToolError
from tools.files import file_kind
from tools.support import paging, reader
from tools.web import is_url

if TYPE_CHECKING:
    from agent.code_agent import GaiaCodeAgent

NO_SOURCE = "no source is given for it"
NEVER_READ = "it was never read"
ONLY_IN_SEARCH = "it was only seen in search results"
NOT_IN_SOURCE = "the quotation is not in what was read of it"
NOT_IN_CELL = "the quotation is in another cell"
ONLY_SEEN = "a quotation from a picture cannot be checked"

_NEED_A_MODEL = ("image", "audio", "video")
"""The kinds of file whose text is known only if a tool has brought it."""
_MOST_SHEETS = 10
_MOST_PASSAGE_CHARS = 300
_MOST_SENTENCES_TRIED = 200
_PAGE = re.compile(r"(?i)\b(?:page|slide|p\.?) ?(\d+)")
_CELL = re.compile(r"\b[A-Z]{1,3}[1-9]\d*\b")
_NUMBER_FORMAT = re.compile(r"[$€£¥]|(?<=\d),(?=\d{3}\b)")
_SENTENCE_BREAK = re.compile(r"(?<=[.!?。])\s+|\n")
_LINK = re.compile(r"\[([^\]]*)\]\(\S*\)")
_LISTS_FILES = re.compile(r"\b(?:r?glob|iterdir|listdir|scandir|walk)\(")
_WORD = re.compile(r"\w{4,}")


class Sources:
    """The pages and files that an agent may cite: those that were read, and that its code did not write."""

    def __init__(self, agent: GaiaCodeAgent) -> None:
        self._context = agent.assignment.folder.context
        self._question = agent.question
        self._readings = _outside_readings(agent)

    def names(self) -> list[str]:
        """Return each page and file that was opened."""
        opened = [reading.source for reading in self._readings if not reading.is_snippet]
        return list(dict.fromkeys(opened))

    def check(self, citation: Citation) -> Citation:
        """Return the citation with its `problem`, if it has one, or else with the page of its quotation."""
        if not citation.source:
            return replace(citation, problem=NO_SOURCE)
        readings = self._readings_of(citation.source)
        if not readings:
            return replace(citation, problem=NEVER_READ)
        if not citation.is_link:  # a link to a download, or one with no scheme, as its full URL
            citation = replace(citation, source=readings[0].source)

        opened = [reading for reading in readings if not reading.is_snippet]
        if citation.quote:
            return self._check_quote(citation, readings, opened)
        if not opened:
            return replace(citation, problem=ONLY_IN_SEARCH)
        return citation

    def closest_passage(self, citation: Citation) -> str:
        """Return the words of the source that are most like a quotation, for the model to correct it by."""
        text = "\n".join(self._texts(self._readings_of(citation.source)))
        return paging.relevant(text, citation.quote, _MOST_PASSAGE_CHARS)

    def links_cited_in(self, answer: str) -> list[str]:
        """Return the URLs in an answer. If one is itself the answer, it is enough that it was seen."""
        urls = urls_in(with_code_blanked(answer))
        was_seen = any(answer in reading.text or answer == reading.source for reading in self._readings)
        if urls == [answer] and was_seen:
            return []
        return urls

    def find(self, answer: str) -> Citation | None:
        """Return a citation for a model that gave none: the sentence with the answer, or its only source."""
        asked = set(_WORD.findall(self._question.lower()))
        best = None
        most_shared = 0
        for source, sentence in itertools.islice(self._sentences_with(answer), _MOST_SENTENCES_TRIED):
            shared = len(asked & set(_WORD.findall(sentence.lower())))
            if shared > most_shared:
                best = Citation(1, source, quote=sentence)
                most_shared = shared
        if best is None and len(self.names()) == 1:
            best = Citation(1, self.names()[0])
        return best

    def _sentences_with(self, answer: str) -> Iterator[tuple[str, str]]:
        for reading in self._readings:
            if answer.lower() not in reading.text.lower():
                continue
            for sentence in _SENTENCE_BREAK.split(_LINK.sub(r"\1", reading.text)):
                is_likely = len(sentence) <= _MOST_PASSAGE_CHARS and answer.lower() in sentence.lower()
                if is_likely and has_quote(sentence, answer):
                    yield reading.source, sentence.strip()

    def _readings_of(self, source: str) -> list[Reading]:
        key = _key(source)
        return [each for each in self._readings if key in (_key(each.source), _key(each.saved_as))]

    def _texts(self, readings: list[Reading]) -> list[str]:
        """Return what the tools brought, after the whole text of any file, which the code can open itself."""
        texts = []
        for name in _files_of(readings):
            with contextlib.suppress(ToolError, OSError):
                texts.append(reader.whole_text(self._context, name))
        return list(dict.fromkeys([*texts, *(reading.text for reading in readings)]))

    def _check_quote(self, citation: Citation, readings: list[Reading], opened: list[Reading]) -> Citation:
        cited_cells = _CELL.findall(citation.place)
        if len(cited_cells) == 1:
            holders = self._cells_holding(citation.quote, _files_of(readings))
            if cited_cells[0] in holders:
                return citation
            if holders:
                return replace(citation, problem=NOT_IN_CELL)
        for text in self._texts(readings):
            if has_quote(text, citation.quote):
                return _with_right_page(citation, text)
        if not opened:
            return replace(citation, problem=ONLY_IN_SEARCH)
        if all(reading.is_picture for reading in opened):
            return replace(citation, problem=ONLY_SEEN)
        return replace(citation, problem=NOT_IN_SOURCE)

    def _cells_holding(self, quote: str, file_names: list[str]) -> set[str]:
        """Return the addresses, on any sheet, whose value is the quotation. 2336 may be shown as $2,336."""
        spellings = {quote, _NUMBER_FORMAT.sub("", quote)}
        holders = set()
        with contextlib.suppress(ToolError):  # after the last sheet
            for name, sheet in itertools.product(file_names, range(_MOST_SHEETS)):
                for address, cell in reader.cells(self._context, name, sheet).items():
                    if any(is_same_text(str(cell.get("value")), each) for each in spellings):
                        holders.add(address)
        return holders


def _outside_readings(agent: GaiaCodeAgent) -> list[Reading]:
    """Return the readings of the web and of the user's files, with one for each file that the code opened."""
    given = agent.assignment.folder.files
    all_readings = list(agent.attempt.readings)
    downloads = {_key(reading.saved_as): reading.source for reading in all_readings if reading.saved_as}
    own_tools = [*agent.tools, *agent.managed_agents]

    readings = []
    for reading in all_readings:
        key = _key(reading.source)
        if key in downloads:
            readings.append(replace(reading, source=downloads[key], saved_as=reading.source))
        elif is_url(reading.source) or reading.source in own_tools or key in map(_key, given):
            readings.append(reading)
    for name in given:
        if name in agent.pictures_shown:
            readings.append(Reading(name, "", is_picture=True))
        elif any(_may_open(step.code, name) for step in agent.steps):
            readings.append(Reading(name, ""))
    return readings


def _may_open(code: str, name: str) -> bool:
    """Whether code names a file, or goes through the folder's files."""
    return name in code or bool(_LISTS_FILES.search(code))


def _key(source: str) -> str:
    """Return what all spellings of a URL, or of a file's name, have in common."""
    return same_page_key(source.replace("\\", "/").removeprefix("./"))


def _files_of(readings: list[Reading]) -> list[str]:
    """Return the files in the folder that these are readings of, if they can be read with no model."""
    names = dict.fromkeys(reading.saved_as or reading.source for reading in readings)
    return [name for name in names if not is_url(name) and file_kind(name) not in _NEED_A_MODEL]


def _with_right_page(citation: Citation, text: str) -> Citation:
    """Put in the page or the slide that has the quotation, unless the citation names such a one."""
    places = [heading for heading, content in paging.pages(text) if has_quote(content, citation.quote)]
    cited = _PAGE.findall(citation.place)
    if not places or any(place.split()[-1] in cited for place in places):
        return citation
    return replace(citation, place=places[0].lower())
