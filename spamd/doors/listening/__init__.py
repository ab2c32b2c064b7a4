"""What every door shares: who may connect, how much they may hold, which mail is a report, how to stop."""
