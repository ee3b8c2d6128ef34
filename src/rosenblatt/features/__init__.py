"""Columns and text to numbers."""
