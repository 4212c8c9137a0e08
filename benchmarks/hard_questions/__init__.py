"""Fifteen multi-step questions, for benchmarks/relay.py.

`facts` draws what the `site` shows, `attachments` builds the files, and `questions` asks about both.
"""
