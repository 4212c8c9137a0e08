"""Names a file's type for a program that receives it."""

import mimetypes


def media_type(name: str) -> str:
    """Return the media type for a file's name. Python's own table goes first: Windows calls a CSV Excel's."""
    pythons_guess, _ = mimetypes.MimeTypes().guess_type(name)
    systems_guess, _ = mimetypes.guess_type(name)
    return pythons_guess or systems_guess or "application/octet-stream"
