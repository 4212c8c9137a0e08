"""How pictures reach the model."""

import pytest
from PIL import Image

from agent import history
from agent.models.messages import Message, with_newest_images
from agent.runtime.observation import Observation
from settings import Settings
from tests.fakes.model import code, error, final, text_of


def images_in(body):
    parts = [part for m in body["messages"] if isinstance(m["content"], list) for part in m["content"]]
    return [part["image_url"]["url"] for part in parts if part["type"] == "image_url"]


@pytest.fixture
def picture(tmp_path):
    Image.new("RGB", (40, 30), "red").save(tmp_path / "flag.png")
    return tmp_path / "flag.png"


def test_an_attached_picture_is_in_the_first_request(model, solve, picture):
    fake = model(final("red"))
    assert solve(Settings(providers={"openai": fake.provider(vision=True)}), "Colour?", picture).steps == 1
    assert len(images_in(fake.bodies[0])) == 1 and "shown to you with this task" in text_of(fake.bodies[0])


def test_an_agent_that_cannot_see_gets_a_vision_models_words_with_the_task(model, solve, picture):
    blind, seeing = model(final("red")), model("A plain red flag.")
    solve(
        Settings(providers={"openai": blind.provider(), "google": seeing.provider(vision=True)}),
        "Colour?",
        picture,
    )
    assert "Colour?" in text_of(seeing.bodies[0]) and "A plain red flag." in text_of(blind.bodies[0])


def test_show_shows_the_picture(model, solve):
    program = "import matplotlib.pyplot as plt\nfrom PIL import Image\nplt.plot([1, 2])\nplt.show()\nImage.new('F', (9, 9)).show()"
    fake = model(code(program), final("x"))
    solve(Settings(providers={"openai": fake.provider(vision=True)}))
    assert len(images_in(fake.bodies[1])) == 2 and "shown2.png: " in text_of(fake.bodies[1])


def test_past_a_providers_limit_the_newest_pictures_are_seen(model, solve):
    def reply(body):
        if len(images_in(body)) > 2:
            return error("groq", 400, "Too many images provided. This model supports up to 2 images")
        answered.append(images_in(body))
        shade = len(answered)
        return (
            final("x")
            if shade > 4
            else code(f"from PIL import Image\nImage.new('L', (9, 9), {shade}).show()")
        )

    answered, fake = [], model(reply)
    solve(Settings(providers={"openai": fake.provider(vision=True)}))
    assert [len(images) for images in answered] == [0, 1, 2, 2, 2] and len(fake.bodies) == 6
    assert len({images[-1] for images in answered[1:]}) == 4
    assert "Call look on one to see it again" in text_of(fake.bodies[-1])


def test_old_pictures_do_not_pile_up():
    messages = [Message("user", str(number), [bytes([number]) * 3 * 2**20]) for number in range(9)]
    assert [len(message.images) for message in with_newest_images(messages, 10)] == [0] * 6 + [1] * 3


def test_a_picture_is_sent_once_however_often_it_is_asked_for(model, solve, picture):
    program = "print(read('flag.png'), look('flag.png'))"
    fake = model(code(program), code("print(look('flag.png', 'Which red?'))"), final("red"))
    solve(Settings(providers={"openai": fake.provider(vision=True)}), "Colour?", picture)
    assert [len(images_in(body)) for body in fake.bodies[:3]] == [1, 1, 1]
    assert fake.bodies[2]["messages"][:2] == fake.bodies[0]["messages"]
    assert text_of(fake.bodies[2]).count("1 of the pictures here you can see above") == 2


def test_a_picture_that_is_asked_for_again_counts_as_new():
    def sent(*images):
        messages = with_newest_images([Message("user", "", [image]) for image in images], 2)
        return [b"".join(message.images) for message in messages]

    assert sent(b"a", b"b", b"c") == [b"", b"b", b"c"]
    assert sent(b"a", b"b", b"c", b"a") == [b"a", b"", b"c", b""]


def test_a_picture_whose_step_was_shortened_is_sent_again():
    def step(output, *pictures):
        return [Message("assistant", "Look."), Observation(output, "", "output.txt", "?", 4000, pictures)]

    turns = [Message("system", ""), Message("user", "?"), *step("Seen.", b"a")]
    turns += [*step("word " * 700), *step("more " * 700), *step("Seen again.", b"a")]
    messages = with_newest_images(history.fit(turns, 3000), 10)
    assert [list(message.images) for message in messages if message.images] == [[b"a"]]
    assert messages[-1].images and "above" not in messages[-1].text
