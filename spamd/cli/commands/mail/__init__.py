"""Commands that score or report a message, and show what became of mail."""
