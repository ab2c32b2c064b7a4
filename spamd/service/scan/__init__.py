"""From a message to its verdict and header edits."""
