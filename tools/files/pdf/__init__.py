"""The reader of PDF files. Start at pdf_file.py."""
