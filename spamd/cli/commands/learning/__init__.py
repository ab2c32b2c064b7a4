"""Commands that add, list or take back lessons, and measure what they teach."""
