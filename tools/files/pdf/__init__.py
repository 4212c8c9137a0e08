"""The reader of PDF files. Start at pdf_file.py.

Most PDFs have no paragraphs or tables. They only say where to draw each character and line, so the rest is
worked out from their positions:

    page.py             what one page draws, from:
      runs.py             PDFium's characters, in the runs that they were drawn in
      glyphs.py           the sign that a person sees for each, with glyph_shapes.py
      watermarks.py       the runs that are laid over the page
      characters.py       the other runs -> words, without the dots that leaders.py finds
      graphics.py         shapes -> ruled lines, and how much of the page is pictures
      strikethrough.py    the words that a line runs through
    annotations.py      comments, links and form values
    page_tables.py      the tables that the page sets apart:
      tagged_tables.py    by its tags, which tags.py reads
      ruled_tables.py     by lines, with ruled_boxes.py and outside_rules.py
    layout.py           words -> text in reading order, with phrases.py
    unruled_tables.py   the tables in that text, with top_rows.py, unruled_cells.py and group_labels.py
    cells.py            any table's words -> a grid
    table_context.py    a table's caption, and its rest on the next page
"""
