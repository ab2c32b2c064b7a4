"""What is kept about each user, and its erasure."""
