"""`spamd init --apply` and `--undo`: the only code that changes another server's settings."""
