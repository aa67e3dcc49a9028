"""What to change in a user's tags, and writing that out."""
