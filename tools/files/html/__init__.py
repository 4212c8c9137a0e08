"""The reader of web pages. Start at html_file.py."""
