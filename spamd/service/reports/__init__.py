"""From a user's report to lessons and a receipt."""
