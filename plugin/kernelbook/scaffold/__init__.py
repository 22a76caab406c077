"""What `kernelbook new` writes."""

from kernelbook.scaffold.article import new_article
from kernelbook.scaffold.site import new_site

__all__ = ["new_article", "new_site"]
