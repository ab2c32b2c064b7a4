"""The lesson log: its head, who writes and reads it, and the checkpoints that spare a replay."""
