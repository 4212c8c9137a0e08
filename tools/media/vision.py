"""Show pictures to the main model, or else ask a vision model, or else read them with OCR."""

from typing import Any

from tools.media.call import MediaCall
from tools.support.context import ToolError

_IMAGES_PER_REQUEST = 3  # some providers take no more
_REQUEST = "Describe exactly what is shown, and copy out all text and numbers."


def describe(call: MediaCall, question: str, **part: Any) -> str:
    """Return text about what a file shows. `part` may choose a `page`, a `box` or `seconds`."""
    prepared = call.in_worker("pictures:for_models", **part)
    about, images = prepared["about"], prepared["images"]
    shown = 0
    while shown < len(images) and call.context.models.show(images[shown]):
        shown += 1
    if shown == len(images):
        return f"{about}\nIt is shown to you with this step's output."
    if shown:
        about += f"\nOnly {shown} of its {len(images)} pictures could be shown to you."
    try:
        if description := _ask_vision_model(call, images[shown:], question):
            return f"{about}\nA vision model says:\n{description}"
        why = "No vision model is set up"
    except ToolError as error:
        why = f"The vision model failed ({error})"
    try:
        text = call.in_worker("pictures:by_ocr", time_limit=call.seconds_left / 2, **part)
    except ToolError as error:
        raise ToolError(f"{about}\n{why}, and OCR failed: {error}") from None
    if text:
        found = f"this is only the text that OCR found:\n{text}"
    else:
        found = "nothing was seen: OCR found no text."
    return f"{about}\n{why}, so {found}\n[Shapes and colours can be measured in code, with PIL and numpy.]"


def _ask_vision_model(call: MediaCall, images: list[bytes], question: str) -> str | None:
    """Return a vision model's description of the images, or None if none is set up."""
    request = _REQUEST
    if question:
        request += f" Give every detail that bears on this question: {question}"
    descriptions = []
    for start in range(0, len(images), _IMAGES_PER_REQUEST):
        description = call.context.models.describe(images[start : start + _IMAGES_PER_REQUEST], request)
        if not description:
            return None
        descriptions.append(description)
    return "\n".join(descriptions)
