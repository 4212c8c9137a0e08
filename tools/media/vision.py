"""Show pictures to the main model, or else ask a vision model, or else read them with OCR."""

from typing import Any

from tools.media.call import MediaCall
from tools.support.context import ToolError

_IMAGES_PER_REQUEST = 3  # some providers take no more
_PROMPT = "Describe exactly what is shown, and copy out all text and numbers."
_MEASURE_IN_CODE = "[Shapes and colours can be measured in code, with PIL and numpy.]"


def describe(call: MediaCall, question: str, **choice: Any) -> str:
    """Return text about what a file shows. `choice` may be a `page`, a `box` and `seconds`."""
    prepared = call.in_worker("frame_output:for_models", **choice)
    about = prepared["about"]
    images = prepared["images"]

    shown_count = _show_to_main_model(call, images)
    if shown_count == len(images):
        return f"{about}\nIt is shown to you with this step's output."
    if shown_count:
        about += f"\nOnly {shown_count} of its {len(images)} pictures could be shown to you."

    try:
        description = _ask_vision_model(call, images[shown_count:], question)
    except ToolError as error:
        return _read_by_ocr(call, choice, f"{about}\nThe vision model failed ({error})")
    if not description:
        return _read_by_ocr(call, choice, f"{about}\nNo vision model is set up")
    return f"{about}\nA vision model says:\n{description}"


def _show_to_main_model(call: MediaCall, images: list[bytes]) -> int:
    """Show the images in turn until one is not taken, and return how many were shown."""
    for shown_count, image in enumerate(images):
        if not call.context.models.show(image):
            return shown_count
    return len(images)


def _ask_vision_model(call: MediaCall, images: list[bytes], question: str) -> str | None:
    """Return a vision model's description of the images, or None if none is set up."""
    prompt = _PROMPT
    if question:
        prompt += f" Give every detail that bears on this question: {question}"
    descriptions = []
    for start in range(0, len(images), _IMAGES_PER_REQUEST):
        batch = images[start : start + _IMAGES_PER_REQUEST]
        description = call.context.models.describe(batch, prompt)
        if not description:
            return None
        descriptions.append(description)
    return "\n".join(descriptions)


def _read_by_ocr(call: MediaCall, choice: dict[str, Any], why_not_seen: str) -> str:
    """Return the text in the pictures, after the unfinished sentence that says why no model saw them."""
    try:
        text = call.in_worker("frame_output:by_ocr", time_limit=call.seconds_left / 2, **choice)
    except ToolError as error:
        raise ToolError(f"{why_not_seen}, and OCR failed: {error}") from None
    if not text:
        return f"{why_not_seen}, so nothing was seen: OCR found no text.\n{_MEASURE_IN_CODE}"
    return f"{why_not_seen}, so this is only the text that OCR found:\n{text}\n{_MEASURE_IN_CODE}"
