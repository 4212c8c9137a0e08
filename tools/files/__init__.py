"""Read files of every kind as text, tables or cells.

Start at reading.py. It calls worker.py in the sandbox, where kinds.py chooses one reader for the file.
"""
