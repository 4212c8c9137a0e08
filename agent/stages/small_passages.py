"""Chooses the few passages of some pages that bear on a question, for the embedded model to read."""

import re
from dataclasses import dataclass

from tools.support import ranking
from tools.support.links import LINK
from tools.support.spans import Span, split

_PASSAGE_CHARS = 300
_LONGEST_UNCUT_CHARS = 550  # of a sentence or a table
_TITLE_CHARS = 60
_RANK_DISCOUNT = 0.8  # a page's passages get this share of what they would on the page before it
_SENTENCE_END = re.compile(r"(?<=[a-z\d)][.?!])\s+(?=[A-Z])")  # the space in "ends. The", but not "J. Doe"
_WRAPPED_LINE = re.compile(r"\n *(?=[a-z(])")  # a line break within a sentence, as in a PDF
_LINE_END = re.compile(r"(?<!\|)\n|\n(?!\|)")  # any but that between two rows of a table
_NOT_PROSE = re.compile(r'^(?:\[.*\]|# .*|.*"@type".*)$', re.MULTILINE)  # a reader's note, a title, JSON-LD
_BRACKETS_OR_BOLD = re.compile(r"[\[\]]|\*\*")  # around a link's words, or **bold** ones
_COMMON_WORDS = frozenset(
    "a about according after all an and answer are as at be been but by can could did do does each for from "  # noqa: SIM905
    "give had has have he her him his how i if in is it its many me much my not of on only or please s she "
    "so some than that the their them then there these they this those to was were what when where which "
    "who whose will with would you".split()
)


@dataclass(frozen=True)
class Page:
    title: str
    """It may be empty."""
    text: str


@dataclass(frozen=True, order=True)
class _Passage:
    page_rank: int
    position: int
    title: str
    text: str


def keywords(text: str) -> list[str]:
    """Return the words of a text that tell pages apart, each once."""
    words = [word for word in ranking.WORD.findall(text) if word.lower() not in _COMMON_WORDS]
    return list(dict.fromkeys(words))


def best_passages(pages: list[Page], asked: str, char_budget: int) -> str:
    """Return the passages that best match, under their pages' titles. Put the likeliest page first."""
    passages = []
    for rank, page in enumerate(pages):
        for position, text in enumerate(_cut(page.text)):
            passages.append(_Passage(rank, position, page.title, text))

    # Most of a long question only says which page is meant. What is wanted of it has the question mark.
    wanted = " ".join(sentence for sentence in _SENTENCE_END.split(asked) if "?" in sentence)
    for_all = _scores(passages, asked)
    for_wanted = _scores(passages, wanted)
    scores = {}
    for passage in passages:
        scores[passage] = (for_all[passage] + for_wanted[passage]) * _RANK_DISCOUNT**passage.page_rank

    chosen = []
    chars_left = char_budget
    lowest_score = max(scores.values(), default=0) / 2
    for passage in sorted(passages, key=lambda passage: -scores[passage]):
        if scores[passage] <= lowest_score:
            break
        if len(passage.text) <= chars_left:
            chosen.append(passage)
            chars_left -= len(passage.text)
    return _as_text(sorted(chosen))


def _cut(text: str) -> list[str]:
    """Cut a text into passages of whole sentences. A short table stays whole, with the words before it."""
    passages = [""]
    for piece in _sentences_and_tables(text):
        last = passages[-1]
        if piece.startswith("|") and len(last) <= _PASSAGE_CHARS:
            passages[-1] = f"{last}\n{piece}".strip()
        elif len(last) + len(piece) < _PASSAGE_CHARS:
            passages[-1] = f"{last} {piece}".strip()
        else:
            passages.append(piece)
    return [passage for passage in passages if passage]


def _sentences_and_tables(text: str) -> list[str]:
    text = _NOT_PROSE.sub("", text)
    text = LINK.sub(r"\1", text)
    text = _BRACKETS_OR_BOLD.sub("", text)
    text = _WRAPPED_LINE.sub(" ", text)
    pieces = []
    for line in _LINE_END.split(text):
        parts = [line]
        if not line.startswith("|"):
            parts = _SENTENCE_END.split(" ".join(line.split()))
        for part in parts:
            pieces += [part[start:end] for start, end in split(part, _LONGEST_UNCUT_CHARS)]
    return pieces


def _scores(passages: list[_Passage], query: str) -> dict[_Passage, float]:
    """Score the passages together. Each counts as having its page's title, which it need not repeat."""
    texts = [f"{passage.title} {passage.text}" for passage in passages]
    spans = []
    start = 0
    for text in texts:
        spans.append(Span(start, start + len(text)))
        start += len(text)
    scores = ranking.scores("".join(texts), spans, " ".join(keywords(query)))
    return dict(zip(passages, scores, strict=True))


def _as_text(passages: list[_Passage]) -> str:
    lines = []
    previous_rank = None
    for passage in passages:
        if passage.title and passage.page_rank != previous_rank:
            lines.append(f"# {passage.title[:_TITLE_CHARS]}")
        previous_rank = passage.page_rank
        lines.append(passage.text)
    return "\n".join(lines)
