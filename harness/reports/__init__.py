"""Reports on a run: a summary as data, as text and as an HTML page."""

from harness.reports.html_report import as_html, charts_html
from harness.reports.summary import Summary, summarize
from harness.reports.text import as_text, headline

__all__ = ["Summary", "as_html", "as_text", "charts_html", "headline", "summarize"]
