"""HTML to the text that its reader sees, its tags and its links."""
