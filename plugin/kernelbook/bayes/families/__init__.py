"""The families that come with the library."""
