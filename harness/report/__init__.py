"""What a run came to: as data, as text, and as a page."""

from harness.report.page import as_html, charts_html
from harness.report.summary import Summary, summarize
from harness.report.text import as_text

__all__ = ["Summary", "as_html", "as_text", "charts_html", "summarize"]
