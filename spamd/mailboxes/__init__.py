"""Mail at rest: Maildir, mbox and the like, and what a folder's name means."""
