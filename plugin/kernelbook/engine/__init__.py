"""Scans pages, and gets their blocks' results from the cache or from the worker."""
