"""What every door shares: who may connect, how much they may hold, and how to stop."""
