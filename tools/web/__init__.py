"""Search, pages, downloads, archives, YouTube and a browser. Start at `_search` or `_pages`."""
