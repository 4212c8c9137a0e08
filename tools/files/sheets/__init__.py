"""Readers of spreadsheets and CSV files. Each of them fills a `Sheet`, which is in sheet.py."""
