"""A video is sampled where it changes."""

import av
import numpy as np
import pytest
from PIL import Image, ImageDraw

from tools import ToolError
from tools.builtin import look, read
from tools.media import changes
from tools.media.frame_output import for_models

SIZE = (320, 180)
RED = (230, 20, 20)
GREY = Image.new("RGB", SIZE, "grey")


def film(path, picture_at, seconds, rate=4, rotation=0):
    with av.open(str(path), "w") as file:
        stream = file.add_stream("mpeg4", rate=rate, options={"qscale": "3"})
        stream.width, stream.height = SIZE
        if rotation:
            stream.set_display_rotation(rotation)
        for number in range(seconds * rate):
            file.mux(stream.encode(av.VideoFrame.from_image(picture_at(number / rate))))
        file.mux(stream.encode())
    return str(path)


def marked(image):
    """The mark is a fortieth of the width, and has 64 pixels."""
    image = image.copy()
    image.paste(RED, (250, 30, 258, 38))
    return image


def red_pixels(image):
    pixels = np.int16(image)
    return int((pixels[..., 0] - pixels[..., 1] > 110).sum())


def with_a_ball(seconds):
    image = GREY.copy()
    x = 160 + 120 * np.sin(seconds * 0.9)
    y = 120 + 30 * np.sin(seconds * 1.7)
    ImageDraw.Draw(image).ellipse([x - 25, y - 25, x + 25, y + 25], "navy")
    return image


SHADES = np.random.default_rng(0).integers(40, 220, (30, 50), np.uint8)
LANDSCAPE = Image.fromarray(SHADES).resize((1000, 600), Image.Resampling.BICUBIC).convert("RGB")


def panning(seconds):
    left = int(340 + 330 * np.sin(seconds / 7))
    top = int(200 + 190 * np.sin(seconds / 11))
    return LANDSCAPE.crop((left, top, left + SIZE[0], top + SIZE[1]))


def slides(seconds):
    return Image.new("RGB", SIZE, (20 + 25 * int(seconds // 14),) * 3)


@pytest.mark.parametrize(
    ("ground", "limit"), [(lambda _: GREY, 10), (slides, 1), (with_a_ball, 3), (panning, 10)]
)
def test_an_event_of_one_second_is_shown_enlarged(context, shown, ground, limit):
    context.models.picture_limit = limit
    film(context.workspace / "clip.mp4", lambda t: marked(ground(t)) if 75 <= t < 76 else ground(t), 120)
    assert " 75-76" in look(context, "clip.mp4")
    assert len(shown()) <= limit and max(map(red_pixels, shown())) > 30 * 64


def test_a_close_up_of_a_phone_video_or_within_a_box_is_in_the_right_place(context, shown):
    film(context.workspace / "clip.mov", lambda t: marked(GREY) if 6 <= t < 7 else GREY, 12, rotation=-90)
    look(context, "clip.mov")
    assert red_pixels(shown()[0]) > 30 * 64
    context.models.shown.clear()
    look(context, "clip.mov", box=[0.5, 0.5, 1, 1])
    assert red_pixels(shown()[0]) > 30 * 64
    assert "No change was found" in look(context, "clip.mov", box=[0, 0, 1, 0.5])


def shots(path, **choice):
    found = for_models(path, **{"most_pictures": 10, "scan_seconds": 60} | choice)
    return found["about"], [shot.seconds for shot in found["shots"]]


def test_each_scene_is_shown_once_however_short(tmp_path):
    starts = [0, 50, 55, 60, 110]
    shades = [0, 60, 120, 180, 0]

    def scene(seconds):
        return Image.new("RGB", SIZE, (shades[np.searchsorted(starts, seconds, "right") - 1],) * 3)

    about, seconds = shots(film(tmp_path / "clip.mp4", scene, 120, rate=1))
    assert sorted(scene(moment).getpixel((0, 0))[0] for moment in seconds) == [0, 60, 120, 180]
    assert "It changes at 50, 55, 60, 110 s." in about


def test_events_that_are_alike_are_all_listed_and_shown_once(tmp_path):
    path = film(tmp_path / "clip.mp4", lambda t: marked(GREY) if t % 9 == 5 else GREY, 40, rate=1)
    about, seconds = shots(path)
    assert "at 5-6, 14-15, 23-24, 32-33 s" in about
    assert len(seconds) == 3  # a close-up, and the whole frame with the mark and without


def test_a_stretch_is_sampled_more_finely(context, shown):
    film(context.workspace / "clip.mp4", lambda t: marked(GREY) if t == 61.1 else GREY, 63, rate=10)
    assert "No change was found" in look(context, "clip.mp4")
    assert "Scanned from 60 to 62 s" in look(context, "clip.mp4", seconds="1:00-1:02")
    assert any(map(red_pixels, shown()))
    assert "Scanned from 62 to 63 s" in look(context, "clip.mp4", seconds="62-500")
    assert "Frames at 61.1 s" in look(context, "clip.mp4", seconds="61.1")


def test_what_there_was_no_time_to_scan_gets_even_frames(tmp_path):
    about, seconds = shots(film(tmp_path / "clip.mp4", slides, 60, rate=1), scan_seconds=0)
    assert "scan it with seconds='0.25-60'" in about
    assert len(seconds) == 16 and max(np.diff(seconds)) < 4.1


@pytest.mark.parametrize(
    ("seconds", "message"), [("5-2", "such as '60-90'"), ("soon", "such as"), ("9-12", "between 0 and 2.0")]
)
def test_a_bad_stretch_is_explained(context, seconds, message):
    film(context.workspace / "clip.mp4", slides, 2)
    with pytest.raises(ToolError, match=message):
        look(context, "clip.mp4", seconds=seconds)


def test_cuts_and_fades_are_no_events():
    shades = [*[0] * 40, *[200] * 40, *range(200, 0, -10), *[0] * 40]
    thumbnails = np.uint8(shades)[:, None, None, None] * np.ones((36, 64, 3), np.uint8)
    assert changes.brief_events(thumbnails, 0.25) == []


def test_read_and_look_ask_a_vision_model_once(context):
    context.models.description = "Grey slides."
    film(context.workspace / "clip.mp4", slides, 30, rate=1)
    assert "Grey slides." in read(context, "clip.mp4") and "Grey slides." in look(context, "clip.mp4")
    assert len(context.models.asked) == 1


def test_a_second_read_shows_the_pictures_or_says_how_to_see_them(context, shown):
    GREY.save(context.workspace / "grey.png")
    text = read(context, "grey.png")
    context.models.shown.clear()
    assert read(context, "grey.png") == text and len(shown()) == 1
    context.models.sees = False
    assert read(context, "grey.png").endswith("To see it, call look('grey.png').")
