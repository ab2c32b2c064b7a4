"""Bytes to readable text: charsets, disguised letters, links and length limits."""
