"""From the lesson log to the model, and the upkeep of both: checkpoints, silence and expiry."""
