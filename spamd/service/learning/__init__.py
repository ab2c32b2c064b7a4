"""From the lesson log to the model, and the lessons that nobody states."""
