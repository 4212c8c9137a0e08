"""Readers of word processors' files, slides, e-books and e-mails. For each kind, start at the first file.

    .docx               docx_file.py, docx_styles.py, docx_lists.py, docx_tables.py
    .pptx               pptx_file.py
    .doc .ppt           legacy.py, which converts them to those two
    .odt .odp .ods      odf.py, odf_text.py, odf_workbook.py, odf_sheet.py, odf_styles.py
    .rtf                rtf.py, rtf_symbols.py
    .epub               epub.py
    .eml                mail.py, mail_parts.py
    .msg                outlook.py, mail_parts.py

Word, PowerPoint and Excel files share drawing.py, with charts.py, smartart.py and equations.py.
The tables of texts and slides share table_headers.py.
"""
