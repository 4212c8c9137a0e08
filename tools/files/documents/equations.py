"""Write the equations of Word, PowerPoint and Excel files as TeX."""

import io
import zipfile

from lxml import etree

from tools.files.package import Element

_DOCUMENT = (
    '<w:document xmlns="http://schemas.openxmlformats.org/officeDocument/2006/math"'
    ' xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">'
    "<w:body><w:p>{equation}</w:p></w:body></w:document>"
)


def equation_text(equation: Element) -> str:
    """Return an `oMath` element as TeX, with tracked changes accepted."""
    etree.strip_elements(equation, "del", "moveFrom")
    try:
        import anydoc
    except ImportError:  # it has no wheel for Windows on ARM
        symbols = " ".join(equation.xpath(".//t/text()"))
        return f"[Equation, without its layout and operators: {symbols}]"
    etree.strip_tags(equation, "ins", "moveTo")
    return anydoc.to_markdown_bytes(_as_word_file(equation), "docx").strip()


def _as_word_file(equation: Element) -> bytes:
    """Return a Word file that holds nothing but the equation, because anydoc reads only whole files."""
    markup = etree.tostring(equation, encoding="unicode", with_tail=False)
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("word/document.xml", _DOCUMENT.format(equation=markup))
    return file.getvalue()
