"""Find the tables that a PDF page sets apart: by its tags, which come first, and by its ruled lines."""

from typing import Any

from tools.files.pdf.cells import FoundTable, with_table
from tools.files.pdf.page import PageContent
from tools.files.pdf.ruled_tables import ruled_tables
from tools.files.pdf.tagged_tables import adds_to, fill_tables
from tools.files.pdf.tags import tagged_tables
from tools.files.pdf.words import Word


def with_tables(words: list[Word], page: Any, content: PageContent) -> list[Word]:
    """Return the words, with those of each such table replaced by one `Word` that holds the table."""
    tagged: list[FoundTable] = []
    if words and (tags := tagged_tables(page)):
        tagged = fill_tables(tags, content.words_by_content_id(), words)

    for ruled in list(ruled_tables(words, content.rules)):
        ruled_words = ruled.words()
        rivals = [table for table in tagged if not ruled_words.isdisjoint(table.words())]
        if not rivals or (len(rivals) == 1 and not adds_to(rivals[0], ruled)):
            words = with_table(words, ruled)
            tagged = [table for table in tagged if table not in rivals]
    for table in tagged:
        words = with_table(words, table)
    return words
