"""Builds the starter from public and model-written mail. Not part of the wheel."""
