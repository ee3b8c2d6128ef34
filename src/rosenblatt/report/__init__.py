"""Self-contained HTML pages: the training report, and the parts that the demos' page shares."""

from rosenblatt.report.page import Section, render
from rosenblatt.report.training import training_page

__all__ = ["Section", "render", "training_page"]
