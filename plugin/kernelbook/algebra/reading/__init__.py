"""From TeX to trees: nothing is guessed, and what is read is what is displayed."""
