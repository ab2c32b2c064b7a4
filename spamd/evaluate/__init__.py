"""Measures the filter on labelled mail: corpora, regimes of feedback, and the measures."""
