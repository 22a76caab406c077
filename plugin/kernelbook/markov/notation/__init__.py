"""Reading terms and statements from TeX."""
