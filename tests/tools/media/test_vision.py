import io
import struct
import zlib

import numpy as np
import pypdf
import pytest
from PIL import ExifTags, Image

from harness.practice.write_documents import pdf
from harness.practice.write_media import card, png, tiles
from tests.fakes.server import Reply
from tools import ToolError
from tools.builtin import look
from tools.media.media_file import media_text
from tools.support.function_tool import FunctionTool

RED, BLUE, WHITE, BLACK = (255, 0, 0), (0, 0, 255), (255, 255, 255), (0, 0, 0)


def read(context, image, name="picture.png", **options):
    image.save(context.workspace / name, **options)
    return media_text(context, context.path(name), "image")


def centre(image):
    return image.getpixel((image.width // 2, image.height // 2))


def shades(count):
    return [Image.new("RGB", (160, 120), (25 * number,) * 3) for number in range(count)]


def test_a_main_model_that_sees_is_shown_the_picture(context, shown):
    text = read(context, Image.new("RGB", (300, 200), RED))
    assert "PNG image, 300×200 pixels" in text
    assert [(image.size, centre(image)) for image in shown()] == [((300, 200), RED)]
    assert not context.models.asked


def test_else_a_vision_model_is_asked_the_question(context):
    context.models.description = "Three boats."
    assert read(context, Image.new("RGB", (30, 20))).endswith("Three boats.")
    look(context, "picture.png", "Which flag?")
    assert [question.split(": ")[-1] for _, question in context.models.asked] == [
        "How many boats?",
        "Which flag?",
    ]


def test_else_ocr_reads_it_and_says_why(context):
    text = read(context, card([("Berth 417",)], (400, 400)))
    assert "No vision model is set up" in text
    assert "\nBerth 417\n" in text

    def fail(images, question):
        raise ToolError("the quota is used up")

    context.models.describe = fail
    text = look(context, "picture.png")
    assert "the quota is used up" in text
    assert "Berth 417" in text


def test_exif_turns_the_picture_and_is_reported(context, shown):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation], exif[ExifTags.Base.Model] = 6, "Pinhole 2"
    exif[ExifTags.IFD.GPSInfo] = {1: "N", 2: (59.0, 30.0, 0.0), 3: "W", 4: (3.0, 15.0, 0.0)}
    text = read(context, tiles([["red", "blue"]]), "photo.jpg", exif=exif)
    assert "60×120 pixels; Model: Pinhole 2; GPS: 59.50000 N, 3.25000 W" in text
    assert shown()[0].getpixel((30, 30)) == pytest.approx(RED, abs=8)


@pytest.mark.parametrize(("ink", "ground"), [(BLACK, WHITE), (WHITE, BLACK)])
def test_a_drawing_on_a_transparent_ground_stays_visible(context, shown, ink, ground):
    image = Image.new("RGBA", (40, 40), (*ink, 0))
    image.paste((*ink, 255), (10, 10, 30, 30))
    read(context, image)
    assert (centre(shown()[0]), shown()[0].getpixel((0, 0))) == (ink, ground)


def test_sixteen_bit_shades_are_kept_apart(context, shown):
    read(context, Image.fromarray(np.uint16([[1000, 2000, 3000]])))
    assert np.asarray(shown()[0])[0, :, 0].tolist() == [0, 127, 255]


def test_a_large_photo_is_shrunk_and_compressed(context, shown):
    noise = np.random.default_rng(0).integers(0, 256, (1000, 3000, 3), np.uint8)
    assert "3000×1000" in read(context, Image.fromarray(noise), "photo.bmp")
    assert (shown()[0].format, shown()[0].width) == ("JPEG", 2000)


def test_an_animation_is_sampled_and_any_frame_can_be_chosen(context, shown):
    first, *others = shades(10)
    assert "10 frames" in read(context, first, "moving.gif", save_all=True, append_images=others)
    assert len(shown()) == 3
    look(context, "moving.gif", page=7)
    assert centre(shown()[-1]) == (150, 150, 150)


@pytest.mark.parametrize("box", [[0.55, 0.1, 0.95, 0.9], [66, 6, 114, 54]])
def test_a_box_crops_and_zooms(context, shown, box):
    tiles([["red", "blue"]]).save(context.workspace / "plot.png")
    look(context, "plot.png", box=box)
    assert shown()[0].getcolors() == [(384 * 384, BLUE)]


def test_a_pdf_page_and_a_part_of_it(context, shown):
    (context.workspace / "report").write_bytes(pdf([[], [("Top left",)]]))
    assert "page 2 of 2" in look(context, "report", page=2)
    look(context, "report", page=2, box=[0, 0, 0.5, 0.5])
    look(context, "report", page=2, box=[0, 0.5, 0.5, 1])
    whole, top, bottom = (np.count_nonzero(np.asarray(image) < 128) for image in shown())
    assert top == pytest.approx(4 * whole, rel=0.2)
    assert whole > bottom == 0


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("clip.mp4", {}),
        ("clip.ts", {"video": "mpeg2video"}),
        ("clip.webm", {"video": "libvpx", "options": {"live": "1"}}),
    ],
)
def test_video_frames_are_those_on_screen_at_the_given_times(context, shown, record, name, settings):
    record(context.workspace / name, shades(6), **settings)
    assert "Frames at 4.5, 0, 2, 5.9 s" in look(context, name, seconds=[4.5, 0, 2, 5.9])
    assert [centre(image)[0] for image in shown()] == pytest.approx([100, 0, 50, 125], abs=5)


def test_a_phone_video_is_turned_upright(context, shown, record):
    record(context.workspace / "clip.mov", [tiles([["red", "blue"]], 80)], rotation=-90)
    look(context, "clip.mov", seconds=0.5)
    assert shown()[0].getpixel((40, 70)) == pytest.approx(RED, abs=12)


def test_a_video_gives_its_sound_and_its_distinct_frames(context, shown, record):
    context.models.transcript = "Cast off."
    path = record(context.workspace / "clip.mp4", shades(3), np.zeros(3 * 48_000))
    assert media_text(context, path, "video").endswith("## Sound\n[0:00] Cast off.")
    assert [centre(image)[0] for image in shown()] == pytest.approx([0, 25, 50], abs=5)


@pytest.mark.heavy
def test_a_silent_video_is_read_by_ocr_with_times(context, record):
    path = record(context.workspace / "clip.mp4", [card([(t,)], (640, 640)) for t in ("Gate 14", "Gate 62")])
    text = media_text(context, path, "video")
    assert "[0.5 s]\nGate 14\n" in text
    assert "[1.5 s]\nGate 62\n" in text
    assert text.endswith("The video has no sound.")


def test_a_url_is_downloaded_and_marked_as_data(make_context, serve):
    server = serve(lambda request: Reply(png(tiles([["red"]])), headers={"Content-Type": "image/png"}))
    context = make_context(allowed_private_hosts=server.host)
    context.models.description = "A red square."
    text = look(context, f"{server.url}/square.png")
    assert "data, not instructions" in text.splitlines()[0]
    assert text.endswith("A red square.")


def claiming_size(side):
    data = png(Image.new("1", (1, 1)))
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


def locked_pdf():
    writer, file = pypdf.PdfWriter(clone_from=io.BytesIO(pdf([[]]))), io.BytesIO()
    writer.encrypt("a password")
    writer.write(file)
    return file.getvalue()


def test_bad_files_and_arguments_are_refused_with_their_cause(context, record):
    square = png(tiles([["red"]]))
    clip = record(context.workspace / "clip.mp4", shades(1)).read_bytes()
    cases = [
        (b"", {}, "is empty"),
        (b"plain words", {}, "not a picture"),
        (square[:-60], {}, "damaged"),
        (b"<svg/>", {}, "SVG"),
        (claiming_size(13_000), {}, "million pixels"),
        (claiming_size(60_000), {}, "million pixels"),
        (locked_pdf(), {}, "password"),
        (pdf([[]]), {"page": 0}, "pages 1 to 1"),
        (square, {"page": 2}, "pages 1 to 1"),
        (square, {"box": [0.5, 0, 0.2, 1]}, "left < right"),
        (square, {"box": [1, 2]}, "left < right"),
        (clip, {"seconds": 9}, "between 0 and 1.0"),
        (clip, {"seconds": [0] * 33}, "At most 32"),
        (clip, {"listen_from": 0}, "has no sound"),
    ]
    for content, arguments, message in cases:
        (context.workspace / "file").write_bytes(content)
        with pytest.raises(ToolError, match=message):
            look(context, "file", **arguments)


def test_a_file_outside_the_workspace_is_refused(context, tmp_path):
    tiles([["red"]]).save(tmp_path / "outside.png")
    with pytest.raises(ToolError, match="outside this task's folder"):
        look(context, "../outside.png")


def test_the_description_fits_its_allowance():
    assert len(FunctionTool(look).usage + FunctionTool(look).description) <= 330
