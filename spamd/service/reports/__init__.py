"""From a user's report or reply to lessons and a receipt."""
