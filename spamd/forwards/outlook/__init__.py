"""Outlook's own formats, written out as ordinary messages."""
