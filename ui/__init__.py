"""The Gradio page. Start at page.py, which puts it together, and wiring.py, which says how its parts work."""
