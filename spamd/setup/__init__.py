"""Setting a site up, and checking that it was done right."""
