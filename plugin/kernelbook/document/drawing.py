"""A string diagram after layout: geometry, with no colours or markup."""

from msgspec import Struct


class Drawing(Struct, tag=True):
    width: float
    height: float
