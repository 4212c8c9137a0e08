"""What a run came to: as data, as text, and as a page."""

from harness._report.page import as_html, charts_html
from harness._report.summary import Summary, summarize
from harness._report.text import as_text

__all__ = ["Summary", "as_html", "as_text", "charts_html", "summarize"]
