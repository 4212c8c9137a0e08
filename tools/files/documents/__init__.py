"""Readers of word processors' files, slides, e-books and e-mails."""
