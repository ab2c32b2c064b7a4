"""Every notion of "the same message", side by side."""
