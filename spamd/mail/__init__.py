"""Bytes to a bounded excerpt, header edits, forwards and mailbox files."""
