"""Turns an answer into a report for a person: the short answer, then an explanation, then its sources.

The explanation is asked for once the loop has ended, in a request of its own. A weak model then writes plain
Markdown, with no Python string around it. And the loop, the critic and the vote deal only in short answers.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, unquote

from agent.models.faults import ModelError
from agent.runtime.limits import Halt
from agent.runtime.prompts import render
from agent.stages import citations, evidence
from agent.stages.citations import Sources
from agent.stages.links import with_code_blanked
from agent.stages.quotes import is_same_text
from agent.stages.source_list import Explanation, next_number, read_explanation, with_links
from agent.task import Citation, Result
from tools.web import is_url

if TYPE_CHECKING:
    from agent.code_agent import GaiaCodeAgent

NOT_EXPLAINED = "its explanation could not be written"
_MOST_SOURCES_OFFERED = 20
_MOST_CITATIONS = 40
_CHART_ENDINGS = (".png", ".jpg", ".jpeg", ".gif", ".webp")
_PICTURE = re.compile(r'!\[(?P<title>[^\]\n]{0,300})\]\(<?(?P<target>[^)<>"\n]{0,500}+)[^)\n]{0,500}+\)')
"""As in `![Sales](chart.png "by year")`. The bounds keep it quick on a reply that repeats itself."""
_FENCED_AS_A_WHOLE = re.compile(r"(?s)```(?:markdown|md)\n(.*)\n```")
_GIVES_THE_ANSWER_AGAIN = re.compile(r"(?m)^\W*final_answer\(")
_ANSWER_LABEL = re.compile(r"(?i)^\W*(?:final |short )?answer\W*:")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_MARKDOWN_SIGN = re.compile(r"[\\`*_\[\]<>|]")


def as_given(value: Any) -> str:
    """Return what was passed to final_answer as text, with its units and its separators."""
    if value is None:
        return ""
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return str(value).strip()


def find_gap(answer: str, work: evidence.Work, has_read: bool) -> evidence.Gap | None:
    """Return the step that a report's answer has skipped, if it has ignored its file or read nothing at all.

    Its own words and units stand in no source, so it is the citations that tie it to what was read.
    """
    gap = evidence.find_gap(answer, work)
    if gap == "file":
        return gap
    if gap != "search" or has_read:
        return None
    numbers = _NUMBER.findall(answer)
    if numbers:
        return evidence.find_gap("; ".join(numbers).replace(",", ""), work)
    return gap


# Asking the model.


def explain(result: Result, agent: GaiaCodeAgent) -> Result:
    """Return the result with an explanation and checked sources. If the model fails, the answer stands."""
    sources = Sources(agent)
    draft = _write(result.answer, agent, sources)
    if draft is None:
        result = replace(result, doubts=(NOT_EXPLAINED,))
    written = draft or Explanation()

    problems = agent.attempt.recorded_choice("citations", lambda: _objections(written, sources))
    if problems:
        written = _write(result.answer, agent, sources, draft, problems) or written

    cited = list(written.citations)
    known = len(cited)
    cited += map(sources.check, with_links(cited, sources.links_cited_in(result.answer))[known:])
    if not any(citation.source for citation in cited):
        cited = _with_found_source(cited, result.answer, sources)
    return replace(result, explanation=written.text, sources=tuple(cited))


def _write(
    answer: str,
    agent: GaiaCodeAgent,
    sources: Sources,
    draft: Explanation | None = None,
    problems: Sequence[str] = (),
) -> Explanation | None:
    """Ask for an explanation, or for a better one, and check its citations. Return None if that fails."""
    written_files = agent.python_executor.files_written()
    charts = [path.relative_to(agent.assignment.folder.path).as_posix() for path in written_files]
    try:
        reply = agent.send_for_explanation(
            answer=answer,
            messages=agent.messages,
            sources=sources.names()[-_MOST_SOURCES_OFFERED:],
            charts=[name for name in charts if _is_chart(name)],
            draft=draft,
            problems=problems,
        )
    except (ModelError, Halt):
        return None
    if _GIVES_THE_ANSWER_AGAIN.search(reply):  # it has gone on as in the loop
        return draft or Explanation()
    file_names = [name for name in (*agent.assignment.folder.files, *sources.names()) if not is_url(name)]
    written = read_explanation(_unwrapped(reply, answer), file_names)
    return replace(written, citations=tuple(map(sources.check, written.citations[:_MOST_CITATIONS])))


def _unwrapped(reply: str, answer: str) -> str:
    """Return a reply without a fence around all of it, and without a first line that repeats the answer."""
    fenced = _FENCED_AS_A_WHOLE.fullmatch(reply)
    if fenced:
        reply = fenced[1]
    first_line, _, rest = reply.partition("\n")
    if is_same_text(_ANSWER_LABEL.sub("", first_line), answer):
        return rest
    return reply


def _objections(written: Explanation, sources: Sources) -> list[str]:
    """Return what to tell the model about each citation that has failed the check."""
    objections = []
    for citation in written.citations:
        passage = ""
        if citation.problem in (citations.NOT_IN_SOURCE, citations.ONLY_IN_SEARCH) and citation.quote:
            passage = sources.closest_passage(citation)
        if citation.problem:
            objections.append(render("report.problem", citation=citation, passage=passage))
    return objections


def _with_found_source(cited: list[Citation], answer: str, sources: Sources) -> list[Citation]:
    found = sources.find(answer)
    if found is None:
        return cited
    return [*cited, sources.check(replace(found, number=next_number(cited)))]


# Putting it together.


def with_report(result: Result, file_names: Sequence[str]) -> Result:
    """Return the result with its `report`, and a doubt if a source failed, given the kept files' names."""
    explanation = _with_charts(result.explanation, file_names)
    parts = [_without_missing_pictures(result.answer, file_names), explanation]
    if result.sources:
        parts += ["**Sources**", "\n".join(map(_as_list_item, result.sources))]

    doubts = result.doubts
    failed = [f"[{citation.number}]" for citation in result.sources if citation.problem]
    if failed:
        doubts += (f"source {', '.join(failed)} could not be verified",)
    report = "\n\n".join(_with_fence_closed(part) for part in parts if part)
    return replace(result, explanation=explanation, report=report, doubts=doubts)


def _is_chart(name: str) -> bool:
    return name.lower().endswith(_CHART_ENDINGS)


def _with_charts(explanation: str, file_names: Sequence[str]) -> str:
    """Return the explanation with the code's pictures, which a model often forgets, and with no others."""
    paragraphs = [_without_missing_pictures(explanation, file_names)]
    shown = [unquote(picture["target"]) for picture in _PICTURE.finditer(paragraphs[0])]
    if not shown:  # or else it has chosen among them
        paragraphs += [f"![{_escaped(name)}]({quote(name)})" for name in file_names if _is_chart(name)]
    return "\n\n".join(paragraphs).strip()


def _without_missing_pictures(markdown: str, file_names: Sequence[str]) -> str:
    """Leave only the title of a picture that is none of the files, so that no viewer fetches it."""
    prose = with_code_blanked(markdown)
    by_last_part = {PurePosixPath(name).name: name for name in file_names}

    def kept(picture: re.Match[str]) -> str:
        if prose[picture.start()] == " ":
            return picture[0]
        target = unquote(picture["target"].strip())
        name = by_last_part.get(PurePosixPath(target).name)  # as in sandbox:/mnt/data/chart.png
        if target in file_names:
            name = target
        if name is None or target.lower().startswith("http"):
            return picture["title"]
        return f"![{picture['title']}]({quote(name)})"

    return _PICTURE.sub(kept, markdown)


def _with_fence_closed(markdown: str) -> str:
    """Close a block of code that a reply broke off in, or it would swallow the sources."""
    if with_code_blanked(f"{markdown}\nend").endswith("end"):
        return markdown
    return f"{markdown}\n```"


def _as_list_item(citation: Citation) -> str:
    item = _escaped(citation.source)
    if citation.is_link:
        item = f"<{citation.source}>"
    if citation.place:
        item += f", {_escaped(citation.place)}"
    if citation.quote:
        item += f": “{_escaped(citation.quote)}”"
    if citation.problem:
        item += f" **Not verified: {citation.problem}.**"
    return f"- [{citation.number}] {item.strip()}"


def _escaped(text: str) -> str:
    return _MARKDOWN_SIGN.sub(r"\\\g<0>", text)
