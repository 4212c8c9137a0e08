"""The Gradio page. Start at page.py, which puts it together from a file for each part of the screen."""
