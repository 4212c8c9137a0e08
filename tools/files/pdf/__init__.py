"""The reader of PDF files. Start at pdf_file.py.

A PDF has no paragraphs or tables. It only says where to draw each character and line, so the rest is
worked out from their positions:

    characters.py       characters -> words
    graphics.py         shapes -> ruled lines, and how much of the page is pictures
    strikethrough.py    the words that a line runs through
    page.py             those three together
    annotations.py      comments, links and form values
    ruled_tables.py     the words inside a grid of lines -> a table
    layout.py           words -> text and tables in reading order, with phrases.py and unruled_tables.py
"""
