"""Gets pictures seen: by the main model, else by a vision model, else by OCR."""

from typing import Any

from tools._context import ToolError
from tools.media._job import Job

_IMAGES_PER_REQUEST = 4  # some providers take no more than five
_REQUEST = "Describe exactly what is shown, and copy out all text and numbers."


def see(job: Job, question: str, **part: Any) -> str:
    """What the file shows. `part` chooses a `page`, a `box` or `seconds`."""
    prepared = job.in_worker("_pictures:for_models", **part)
    about, images = prepared["about"], prepared["images"]
    shown = 0
    while shown < len(images) and job.context.senses.show(images[shown]):
        shown += 1
    if shown == len(images):
        return f"{about}\nIt is shown to you with this step's output."
    if shown:
        about += f"\nOnly {shown} of its {len(images)} pictures could be shown to you."
    try:
        if description := _describe(job, images[shown:], question):
            return f"{about}\nA vision model says:\n{description}"
        why = "No vision model is set up"
    except ToolError as error:
        why = f"The vision model failed ({error})"
    try:
        text = job.in_worker("_pictures:by_ocr", time_limit=job.seconds_left / 2, **part)
    except ToolError as error:
        raise ToolError(f"{about}\n{why}, and OCR failed: {error}") from None
    found = (
        f"this is only the text that OCR found:\n{text}" if text else "nothing was seen: OCR found no text."
    )
    return f"{about}\n{why}, so {found}\n[Shapes and colours can be measured in code, with PIL and numpy.]"


def _describe(job: Job, images: list[bytes], question: str) -> str | None:
    request = (
        f"{_REQUEST} Give every detail that bears on this question: {question}" if question else _REQUEST
    )
    descriptions = []
    for start in range(0, len(images), _IMAGES_PER_REQUEST):
        description = job.context.senses.describe(images[start : start + _IMAGES_PER_REQUEST], request)
        if not description:
            return None
        descriptions.append(description)
    return "\n".join(descriptions)
