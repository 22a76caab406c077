"""Runs jobs outside the build process. `python -m kernelbook.worker` is the supervisor."""
