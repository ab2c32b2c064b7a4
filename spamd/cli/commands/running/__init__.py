"""Commands that set the site up and keep it running."""
