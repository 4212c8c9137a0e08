"""The reader of web pages. Start at html_file.py.

It parses a page (elements.py), and notes its forms (forms.py) and scripts (scripts.py). Then it changes the
tree: formulas become TeX (math.py), style sheets are applied (style.py), and menus are taken out
(clutter.py). What is left is written as Markdown (markdown.py, with inline.py and tables.py).
"""
