"""A static site: every notebook as it runs, the manual and the reference, with search."""

from mdteach.editions.site.building import build_site

__all__ = ["build_site"]
