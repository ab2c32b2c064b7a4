"""Connections and transactions: what both kinds of database offer, and how each does it."""
