"""A message's structure: header fields and parts, split with bounded work."""
