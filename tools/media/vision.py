"""Show pictures to the main model, or else ask a vision model, or else read them with OCR."""

from dataclasses import asdict, replace
from typing import Any

from tools.media.call import MediaCall
from tools.media.choice import FrameChoice
from tools.support.context import ToolContext, ToolError

_IMAGES_PER_REQUEST = 3  # some providers take no more
_LONGEST_SCAN_SECONDS = 60
_SCAN_SHARE = 1 / 3  # of the call's time, as the sound may be still to come
_PROMPT = "Describe exactly what is shown, and copy out all text and numbers."
_SHOWN = "\n{name} is shown to you with this step's output."
_MEASURE_IN_CODE = "[Shapes and colours can be measured in code, with PIL and numpy.]"


def describe(call: MediaCall, question: str, choice: FrameChoice) -> str:
    """Return text about what the chosen part of a file shows."""
    is_whole_file = choice == FrameChoice()
    choice = replace(choice, most_pictures=call.context.models.most_pictures() or _IMAGES_PER_REQUEST)
    prepared = _prepared(call, choice)
    choice = replace(choice, shots=prepared["shots"])
    about: str = prepared["about"]
    images = prepared["images"]

    shown_count = _show_to_main_model(call.context, images)
    if shown_count == len(images):
        if is_whole_file:
            _pictures_by_file(call.context)[call.file_name] = images
        return about + _SHOWN.format(name=call.file_name)
    if shown_count:
        about += f"\nOnly {shown_count} of its {len(images)} pictures could be shown to you."

    try:
        description = _ask_vision_model(call, images[shown_count:], question)
    except ToolError as error:
        return _read_by_ocr(call, choice, f"{about}\nThe vision model failed ({error})")
    if not description:
        return _read_by_ocr(call, choice, f"{about}\nNo vision model is set up")
    return f"{about}\nA vision model says:\n{description}"


def show_again(context: ToolContext, text: str) -> str:
    """Show the pictures that a text says are shown, and return it. `read` may have kept it for many steps."""
    for name, images in list(_pictures_by_file(context).items()):
        claim = _SHOWN.format(name=name)
        if claim in text and _show_to_main_model(context, images) < len(images):
            text = text.replace(claim, f"\nTo see it, call look({name!r}).")
    return text


def _pictures_by_file(context: ToolContext) -> dict[str, list[bytes]]:
    return context.once("pictures by file", dict)


def _prepared(call: MediaCall, choice: FrameChoice) -> dict[str, Any]:
    """Return the pictures. They are kept, so that `read` and `look` get the same ones from one scan."""
    status = call.context.path(call.file_name).stat()
    key = ("pictures", call.file_name, status.st_mtime_ns, status.st_size, repr(choice))
    timed = replace(choice, scan_seconds=min(call.seconds_left * _SCAN_SHARE, _LONGEST_SCAN_SECONDS))
    prepared: dict[str, Any] = call.context.once(
        key, lambda: call.in_worker("frame_output:for_models", **asdict(timed))
    )
    return prepared


def _show_to_main_model(context: ToolContext, images: list[bytes]) -> int:
    """Show the images in turn until one is not taken, and return how many were shown."""
    for shown_count, image in enumerate(images):
        if not context.models.show(image):
            return shown_count
    return len(images)


def _ask_vision_model(call: MediaCall, images: list[bytes], question: str) -> str | None:
    """Return a vision model's description of the images, or None if none is set up."""
    prompt = _PROMPT
    if question:
        prompt += f" Give every detail that bears on this question: {question}"
    earlier: dict[object, str] = call.context.once("descriptions of pictures", dict)
    descriptions = []
    for start in range(0, len(images), _IMAGES_PER_REQUEST):
        batch = images[start : start + _IMAGES_PER_REQUEST]
        request = (prompt, *batch)
        description = earlier.get(request) or call.context.models.describe(batch, prompt)
        if not description:
            return None
        earlier[request] = description
        descriptions.append(description)
    return "\n".join(descriptions)


def _read_by_ocr(call: MediaCall, choice: FrameChoice, why_not_seen: str) -> str:
    """Return the text in the pictures, after the unfinished sentence that says why no model saw them."""
    try:
        text = call.in_worker("frame_output:by_ocr", time_limit=call.seconds_left / 2, **asdict(choice))
    except ToolError as error:
        raise ToolError(f"{why_not_seen}, and OCR failed: {error}") from None
    if not text:
        return f"{why_not_seen}, so nothing was seen: OCR found no text.\n{_MEASURE_IN_CODE}"
    return f"{why_not_seen}, so this is only the text that OCR found:\n{text}\n{_MEASURE_IN_CODE}"
