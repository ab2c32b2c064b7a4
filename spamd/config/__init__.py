"""Typed settings, each declared once with its default and its help."""
