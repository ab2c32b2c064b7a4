"""Bytes to a bounded excerpt, and header edits. Knows one message, and nothing about the site."""
