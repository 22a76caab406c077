"""Exhibits and pages to HTML, in the reader's language."""
