"""Header edits, spliced into a message or listed for a milter. No other byte changes."""
