"""One module for each language of fence: mathematics in, exhibits out."""
