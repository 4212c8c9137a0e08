"""Names a file's type for a program that receives it."""

import mimetypes


def media_type(name: str) -> str:
    """Return the media type for a file's name. Python's own table goes first: Windows calls a CSV Excel's."""
    known = mimetypes.MimeTypes().guess_type(name)[0] or mimetypes.guess_type(name)[0]
    return known or "application/octet-stream"
