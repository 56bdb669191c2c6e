"""The probe's results as one offline page, in the report's style."""

from toolgap.probe.page.render import render_page

__all__ = ["render_page"]
