"""Score `tables` on public files, for numbers that it adds, repeats, alters or loses. Start at __main__.py.

corpus.py lists the files. references.py says what each holds, with browser.py, opendocument.py and
poppler.py, in the types of reference.py. keys.py says when two cells are the same, and alignment.py which
cells to compare. scores.py counts the faults, and report.py prints them. The download and
the readers' processes are those of ../readers.
"""
