import io

import docx
import pptx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, nsmap, qn
from pptx.chart.data import CategoryChartData
from pptx.dml.color import RGBColor
from pptx.enum.chart import XL_CHART_TYPE

from tools.builtin import read, tables


def test_word_structure(context, put, png):
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "Draft"
    document.add_heading("Plan", 2)
    for step in ("Mix", "Bake"):
        document.add_paragraph(step, "List Number")
    paragraph = document.add_paragraph("Serve ")
    for piece in ("wa", "rm"):
        paragraph.add_run(piece).bold = True
    document.add_comment(paragraph.runs[-1], "or cold", author="Editor")
    table = document.add_table(3, 2)
    for cell, text in zip(table._cells, ["Tin", "Grams", "Round", "1,200.5", "", "80"], strict=True):
        cell.text = text
    table.cell(1, 0).merge(table.cell(2, 0))
    document.add_picture(io.BytesIO(png))
    name = put("cake.docx", document)
    assert read(context, name).splitlines() == [
        "[Page header] Draft",
        "## Plan",
        "1. Mix",
        "2. Bake",
        "Serve **warm**[comment 0]",
        "|Tin|Grams|",
        "|Round|1,200.5|",
        "|Round|80|",
        "[Picture cake_docx/image1.png]",
        "[comment 0] (Editor): or cold",
    ]
    assert (context.workspace / "cake_docx/image1.png").read_bytes() == png
    assert tables(context, name)[0]["rows"] == [["Round", 1200.5], ["Round", 80]]


@pytest.mark.parametrize(
    ("style", "start", "labels"),
    [
        ("decimalZero", 8, "08. 09. 10."),
        ("ordinal", 1, "1st. 2nd. 3rd."),
        ("ordinal", 11, "11th. 12th. 13th."),
        ("ordinal", 120, "120th. 121st. 122nd."),
    ],
)
def test_a_word_list_keeps_its_kind_of_numbers(text_of, style, start, labels):
    document = docx.Document()
    for level in document.part.numbering_part.element.iter(qn("w:lvl")):
        level.find(qn("w:numFmt")).set(qn("w:val"), style)
        level.find(qn("w:start")).set(qn("w:val"), str(start))
    for _ in range(3):
        document.add_paragraph("step", "List Number")
    assert text_of("a.docx", document).split()[::2] == labels.split()


def test_word_changes_boxes_equations_and_footnotes(text_of, zipped):
    box = "<pict><txbxContent><p><r><t>Aside</t></r></p></txbxContent></pict>"
    body = f"""<document><body><p><r><t>Meet on </t></r><del><r><delText>Monday</delText></r></del>
      <ins><r><t>Friday</t></r></ins><r><footnoteReference id="2"/></r>
      <r><AlternateContent><Choice>{box}</Choice><Fallback>{box}</Fallback></AlternateContent></r></p>
      <p><oMath><f><num><r><t>1</t></r></num><den><r><t>2</t></r></den></f></oMath></p></body></document>"""
    link = '<Relationships><Relationship Id="1" Type="x/{}" Target="{}"/></Relationships>'
    parts = {
        "_rels/.rels": link.format("officeDocument", "word/document.xml"),
        "word/_rels/document.xml.rels": link.format("footnotes", "footnotes.xml"),
        "word/document.xml": body,
        "word/footnotes.xml": '<all><footnote id="2"><p><r><t>At noon.</t></r></p></footnote></all>',
    }
    assert text_of("a.docx", zipped(parts)).splitlines() == [
        "[Tracked changes are shown as accepted.]",
        "Meet on Friday[^2]",
        "[Text box]",
        "Aside",
        "[End of text box]",
        r"$\frac{1}{2}$",
        "[^2]: At noon.",
    ]


def math_run(text):
    return f"<r><t>{text}</t></r>"


@pytest.mark.parametrize(
    ("markup", "tex"),
    [
        ("<nary><sub>{0}</sub><sup>{1}</sup><e>{2}</e></nary>", r"\int_{a}^{b}{c}"),
        (
            '<nary><naryPr><chr m:val="∑"/></naryPr><sub>{0}</sub><sup>{1}</sup><e>{2}</e></nary>',
            r"\sum_{a}^{b}{c}",
        ),
        (
            '<d><e><f><fPr><type m:val="noBar"/></fPr><num>{0}</num><den>{1}</den></f></e></d>',
            r"\left({a\atop b}\right)",
        ),
        ("<rad><deg>{0}</deg><e>{1}</e></rad>", r"\sqrt[a]{b}"),
        ("{0}<w:del>{1}</w:del><w:ins>{2}</w:ins>", "ac"),
    ],
)
def test_equations_keep_their_operators_and_limits(text_of, markup, tex):
    document = docx.Document()
    spaces = f'xmlns="{nsmap["m"]}" {nsdecls("m", "w")}'
    equation = f"<oMath {spaces}>{markup.format(*map(math_run, 'abc'))}</oMath>"
    document.add_paragraph("So ")._p.append(parse_xml(equation))
    assert text_of("a.docx", document).splitlines()[-1] == f"So ${tex}$"


def test_raised_and_lowered_text(text_of):
    document = docx.Document()
    paragraph = document.add_paragraph("10")
    paragraph.add_run("2").font.subscript = True
    paragraph.add_run(" and 2")
    paragraph.add_run("n+1").font.superscript = True
    assert text_of("a.docx", document) == "10_2 and 2^(n+1)"


def test_slides(text_of, png):
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[5])
    slide.shapes.title.text = "Crabs"
    slide.notes_slide.notes_text_frame.text = "Speak slowly"
    step = 1_000_000
    slide.shapes.add_picture(io.BytesIO(png), 0, 4 * step)
    slide.shapes.add_group_shape().shapes.add_textbox(0, step, step, step).text = "In a group"
    table = slide.shapes.add_table(2, 2, 0, 2 * step, step, step).table
    for cell, text in zip(table.iter_cells(), ["Kind", "Legs", "Hermit", "10"], strict=True):
        cell.text = text
    data = CategoryChartData()
    data.categories = ["May"]
    data.add_series("Seen", [4.5])
    slide.shapes.add_chart(XL_CHART_TYPE.COLUMN_CLUSTERED, 0, 3 * step, step, step, data)
    deck.slides.add_slide(deck.slide_layouts[6]).element.set("show", "0")
    assert text_of("sea.pptx", deck).splitlines() == [
        "## Slide 1: Crabs",
        "In a group",
        "|Kind|Legs|",
        "|Hermit|10|",
        "[Chart (bar)]",
        "|Category|Seen|",
        "|May|4.5|",
        "[Picture sea_pptx/image1.png: image.png]",
        "[Speaker notes] Speak slowly",
        "## Slide 2 (hidden)",
    ]


def test_open_document_text(text_of, zipped, png):
    content = """<document-content><body><text>
      <tracked-changes><changed-region><deletion><p>Gone</p></deletion></changed-region></tracked-changes>
      <h outline-level="2">Notes</h>
      <p>Rain<s/>fell<note><note-citation>1</note-citation><note-body><p>Twice.</p></note-body></note
      ><annotation><creator>Editor</creator><p>When?</p></annotation
      ><frame><text-box><p>Aside</p></text-box></frame><frame><image href="Pictures/a.png"/></frame></p>
      <list><list-item><p>boots</p></list-item></list>
      <table><table-row><table-cell><p>Day</p></table-cell><table-cell><p>mm</p></table-cell></table-row></table>
      </text></body></document-content>"""
    parts = {"mimetype": "", "content.xml": content, "Pictures/a.png": png}
    assert text_of("rain.odt", zipped(parts)).splitlines() == [
        "## Notes",
        "Rain fell[^1]",
        "[^1]: Twice.",
        "[Comment] When?",
        "[Text box] Aside",
        "[Picture rain_odt/a.png]",
        "- boots",
        "|Day|mm|",
    ]


def test_raised_and_lowered_text_in_open_document(text_of, zipped):
    content = """<document-content><automatic-styles>
      <style name="up"><text-properties text-position="super 58%"/></style>
      <style name="down"><text-properties text-position="-33% 58%"/></style></automatic-styles>
      <body><text><p>10<span style-name="down">2</span> and 2<span style-name="up">n+1</span></p></text></body>
      </document-content>"""
    assert text_of("a.odt", zipped({"mimetype": "", "content.xml": content})) == "10_2 and 2^(n+1)"


def test_rtf_under_the_name_of_a_word_file(text_of):
    assert text_of("a.doc", rb"{\rtf1\ansi Caf\'e9 {\b open}\par}") == "Café open"


def test_deleted_text_in_rtf(text_of):
    text = text_of("a.rtf", rb"{\rtf1\ansi On {\b\deleted\revauthdel1 Monday}{\revised Friday}.}")
    assert text == "[Tracked changes are shown as accepted.]\nOn Friday."


def test_rtf_keeps_a_power_apart_and_warns_of_struck_text(text_of):
    text = text_of("a.rtf", rb"{\rtf1\ansi 10{\super\b 3} CO\sub 2\nosupersub  {\strike 40}}")
    assert text.startswith("[Struck-out") and text.endswith("10^3 CO_2 40")


def test_a_slides_table_is_named_after_it(table_of):
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[5])
    slide.shapes.title.text = "Crabs"
    slide.shapes.add_table(2, 2, 0, 0, 900_000, 900_000).table.cell(0, 0).text = "Kind"
    assert table_of("crabs.pptx", deck)["name"] == "Slide 1: Crabs"


def test_word_styles_mark_text(text_of):
    document = docx.Document()
    document.styles.add_style("Power", docx.enum.style.WD_STYLE_TYPE.CHARACTER).font.superscript = True
    document.styles.add_style("Dropped", docx.enum.style.WD_STYLE_TYPE.PARAGRAPH).font.strike = True
    document.add_paragraph("10").add_run("3", "Power")
    document.add_paragraph("Old plan", "Dropped").add_run(" stays").font.strike = False
    assert text_of("a.docx", document) == "10^3\n~~Old plan~~ stays"


def test_a_table_inside_a_word_table_is_a_table(context, put):
    document = docx.Document()
    inner = document.add_table(1, 2).cell(0, 1).add_table(2, 2)
    for cell, text in zip(inner._cells, ["Tin", "Grams", "Flat", "80"], strict=True):
        cell.text = text
    assert tables(context, put("a.docx", document))[-1]["rows"] == [["Flat", 80]]


def test_numbered_paragraphs_on_a_slide(text_of):
    deck = pptx.Presentation()
    frame = deck.slides.add_slide(deck.slide_layouts[6]).shapes.add_textbox(0, 0, 9, 9).text_frame
    for level, style in [(0, "arabicPeriod"), (1, "alphaLcParenR"), (1, "alphaLcParenR")] * 2 + [
        (0, "romanUcPeriod")
    ]:
        paragraph = frame.add_paragraph()
        paragraph.text, paragraph.level = "step", level
        paragraph._pPr.append(parse_xml(f'<a:buAutoNum {nsdecls("a")} type="{style}"/>'))
    assert text_of("a.pptx", deck).split()[3::2] == ["1.", "a.", "b.", "2.", "a.", "b.", "I."]


def test_open_document_marks_and_list_numbers(text_of, zipped):
    item = "<list-item><p>step</p></list-item>"
    content = f"""<document-content><automatic-styles>
      <style name="gone"><text-properties text-line-through-style="solid"/></style>
      <style name="kept"><text-properties text-line-through-style="none"/></style>
      <style name="secret"><text-properties display="none" color="#ff0000"/></style>
      <list-style name="L"><list-level-style-number level="1" num-format="i" num-suffix="." start-value="3"/>
      <list-level-style-number level="2" num-format="1" display-levels="2"/></list-style>
      </automatic-styles><body><text>
      <p style-name="gone">Monday <span style-name="kept">Friday</span></p>
      <list style-name="L">{item}</list><p><span style-name="secret">note</span></p>
      <list style-name="L" continue-numbering="true">{item}<list-item><list>{item}</list></list-item></list>
      </text></body></document-content>"""
    assert text_of("a.odt", zipped({"mimetype": "", "content.xml": content})).splitlines() == [
        "~~Monday~~ Friday",
        "iii. step",
        "[note]{hidden, red}",
        "iv. step",
        "  iv.1 step",
    ]


@pytest.mark.parametrize(
    ("colours", "expected"),
    [
        (("FFFFFF", "FFFFFF", "FF0000"), "Crab Crab [Crab]{red}"),
        (("000000", "000000", "FFFFFF"), "Crab Crab [Crab]{white}"),
    ],
)
def test_white_is_marked_only_where_it_is_not_the_slides_usual_colour(text_of, colours, expected):
    deck = pptx.Presentation()
    frame = deck.slides.add_slide(deck.slide_layouts[6]).shapes.add_textbox(0, 0, 9, 9).text_frame
    for colour in colours:
        run = frame.paragraphs[0].add_run()
        run.text, run.font.color.rgb = "Crab ", RGBColor.from_string(colour)
    assert text_of("a.pptx", deck).splitlines()[-1] == expected
