import struct
from email.message import EmailMessage

import pytest

from tools.builtin import cells, read, tables


def letter(subject, text):
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = "Åsa <a@example.org>", "b@example.org", subject
    message.set_content(text, charset="iso-8859-1", cte="base64")
    return message


def test_an_eml_gives_its_headers_body_and_attachments(context, put):
    message = letter("Café", "Größe: see the list.")
    message.add_attachment(b"item,left\noil,4\n", "text", "csv", filename="../stock.csv")
    message.add_attachment(letter("Earlier", "Any oil?"))
    name = put("note.eml", message.as_bytes())
    people = ["From: Åsa <a@example.org>", "To: b@example.org"]
    assert read(context, name).splitlines()[:11] == [
        *[*people, "Subject: Café", "Größe: see the list."],
        *["[Attached message]", *people, "Subject: Earlier", "Any oil?"],
        *["[Attachments, unpacked into note_eml/]", "- note_eml/stock.csv (16 bytes)"],
    ]
    assert tables(context, name)[0]["rows"] == [["oil", 4]]
    assert cells(context, name)["B2"]["value"] == "4"


def test_only_the_richest_form_of_a_body_is_shown(text_of):
    message = letter("Stock", "oil 4")
    message.add_alternative("<table><tr><td>Öl<td>4</table>", subtype="html")
    assert text_of("unnamed", message.as_bytes()).endswith("Subject: Stock\n|Öl|4|")


def test_pictures_are_saved_and_named(context, text_of, png):
    message = letter("Logo", "Here.")
    message.add_attachment(png, "image", "png", filename="logo.png")
    assert text_of("a.eml", message.as_bytes()).endswith("Here.\n[Picture a_eml/1-logo.png]")
    assert (context.workspace / "a_eml/1-logo.png").read_bytes() == png


def outlook_item(header_size, texts, numbers=(), **folders):
    """Return the streams of a message, a recipient or an attachment, from its properties by number."""
    streams, listing = {}, bytes(header_size)
    for number, text in texts.items():
        kind, data = (0x102, text) if isinstance(text, bytes) else (0x1F, text.encode("utf-16-le"))
        streams[f"__substg1.0_{number:04X}{kind:04X}"] = data
        listing += struct.pack("<HH4xQ", kind, number, len(data))
    listing += b"".join(struct.pack("<HH4xQ", 3, *pair) for pair in numbers)
    return streams | {"__properties_version1.0": listing} | folders


def test_a_msg_gives_the_same(context, put, compound):
    earlier = outlook_item(24, {0x37: "Earlier", 0x1000: "Any oil?"})
    folders = {
        "__recip_version1.0_#00000000": outlook_item(
            8, {0x3001: "Bo", 0x39FE: "b@example.org"}, [(0xC15, 2)]
        ),
        "__attach_version1.0_#00000000": outlook_item(
            8, {0x3707: "stock.csv", 0x3701: b"item,left\noil,4\n"}
        ),
        "__attach_version1.0_#00000001": outlook_item(8, {}, **{"__substg1.0_3701000D": earlier}),
    }
    texts = {0x37: "Café", 0xC1F: "a@example.org", 0x1000: "See the list.\r\n"}
    name = put("note.msg", compound(outlook_item(32, texts, **folders)))
    assert read(context, name).splitlines()[:8] == [
        *["From: <a@example.org>", "Cc: Bo <b@example.org>", "Subject: Café", "See the list."],
        *["[Attached message]", "Subject: Earlier", "Any oil?", "[Attachments, unpacked into note_msg/]"],
    ]
    assert tables(context, name)[0]["rows"] == [["oil", 4]]


def test_a_text_with_the_name_of_a_message_stays_whole(text_of):
    assert text_of("errors.msg", "E1: no paper\nE2: no ink\n") == "E1: no paper\nE2: no ink\n"


def test_a_msg_whose_body_is_not_in_the_encoding_that_it_names(text_of, compound):
    streams = outlook_item(32, {0x37: "Tides"}, [(0x3FDE, 65001)])
    body = "Die Flut kommt früher, und das Wasser steht höher als gewöhnlich.".encode("cp1252")
    streams["__properties_version1.0"] += struct.pack("<HH4xQ", 0x1E, 0x1000, len(body))
    assert "kommt früher" in text_of("a.msg", compound(streams | {"__substg1.0_1000001E": body}))


@pytest.mark.parametrize("code_page", [[], [(0x3FFD, 950)]], ids=["guessed", "named"])
def test_a_msg_from_before_unicode(text_of, compound, code_page):
    def with_text(streams, number, text):
        streams["__properties_version1.0"] += struct.pack("<HH4xQ", 0x1E, number, 0)
        return streams | {f"__substg1.0_{number:04X}001E": text.encode("big5")}

    body = "明天早上的會議改到下午三點舉行。請大家準時參加。謝謝各位的合作與支持。"
    person = with_text(outlook_item(8, {0x39FE: "b@example.org"}), 0x3001, "會議室")
    message = outlook_item(32, {}, code_page, **{"__recip_version1.0_#00000000": person})
    text = text_of("a.msg", compound(with_text(message, 0x1000, body)))
    assert text.endswith(f"To: 會議室 <b@example.org>\n{body}")
    assert ("is a guess" in text) == (not code_page)
