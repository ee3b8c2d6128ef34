"""Self-contained HTML pages: the training report, and the parts that the demos' page shares."""

from rosenblatt.report.classification import classification_page
from rosenblatt.report.page import Section, render

__all__ = ["Section", "classification_page", "render"]
