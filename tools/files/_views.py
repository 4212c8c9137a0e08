"""The worker's entry points."""

from pathlib import Path
from typing import Any

from tools.files import file_kind


def text(name: str, seconds: float, url: str | None, content_type: str | None) -> list[Any]:
    data = Path(name).read_bytes()
    if file_kind(name) in ("image", "audio", "video"):
        return [{"name": name, "kind": file_kind(name)}]
    if data.startswith(b"%PDF"):
        import pypdf

        return [f"## Page {n}\n{p.extract_text()}" for n, p in enumerate(pypdf.PdfReader(name).pages, 1)]
    if name.endswith(".xlsx"):
        import openpyxl

        sheets = openpyxl.load_workbook(name, data_only=True)
        return [f"## {s.title}\n" + "\n".join(f"|{'|'.join(map(str, r))}|" for r in s.values) for s in sheets]
    if name.endswith(".docx"):
        import docx

        return ["".join(p.xpath(".//w:t/text()")) for p in docx.Document(name).element.xpath("//w:p")]
    content = data.decode(errors="replace")
    if "html" in (content_type or name):
        import lxml.html
        from markdownify import markdownify

        page = lxml.html.fromstring(content)
        page.make_links_absolute(url or "")
        return [markdownify(lxml.html.tostring(page, encoding="unicode"), heading_style="ATX")]
    return [content]
