"""Readers of databases, JSON, XML and other plain text."""
