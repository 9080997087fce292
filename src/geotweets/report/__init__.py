"""The coverage report: facts.py reads the figures, and page.py writes them into page.html."""

from .days import Days
from .facts import read_facts
from .page import is_report, render

__all__ = ["Days", "is_report", "read_facts", "render"]
