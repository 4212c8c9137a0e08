"""What a photo's EXIF tags say: the camera, the time, the author and the place."""

import contextlib
from collections.abc import Iterable

from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

_TAG_NAMES = (
    "Make",
    "Model",
    "DateTimeOriginal",
    "DateTime",
    "Artist",
    "Copyright",
    "ImageDescription",
    "Software",
)
_VALUE_CHARS = 200


def exif_details(image: Image.Image) -> list[str]:
    """Return lines such as "Make: Canon", for the tags that the picture has."""
    details = []
    with contextlib.suppress(Exception):  # damaged metadata must not cost the picture
        exif = image.getexif()
        tags = {**exif, **exif.get_ifd(IFD.Exif)}
        for name in _TAG_NAMES:
            value = str(tags.get(Base[name], "")).strip("\0 ")
            if value:
                details.append(f"{name}: {value[:_VALUE_CHARS]}")

        gps = exif.get_ifd(IFD.GPSInfo)
        if gps:
            latitude = _coordinate(gps[GPS.GPSLatitude], gps[GPS.GPSLatitudeRef])
            longitude = _coordinate(gps[GPS.GPSLongitude], gps[GPS.GPSLongitudeRef])
            details.append(f"GPS: {latitude}, {longitude}")
    return details


def _coordinate(degrees_minutes_seconds: Iterable[float], hemisphere: str) -> str:
    """Return a latitude or a longitude in decimal degrees, such as "56.41250 N"."""
    degrees = sum(float(part) / 60**place for place, part in enumerate(degrees_minutes_seconds))
    return f"{degrees:.5f} {hemisphere}"
