"""Whom the site knows, and what follows for a message: history, answers, bounces and impersonation."""
