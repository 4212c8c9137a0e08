"""Compare the file readers with other converters, on public files. Start at __main__.py.

corpus.py lists the files, and references.py and libreoffice.py say what each holds. readings.py has a reader
read them, in a process that runs timed.py. scores.py compares the two, with tokens.py for numbers, and
report.py prints the result.
"""
