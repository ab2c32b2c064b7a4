"""A self-learning spam filter for people who run their own mail server."""
