"""The commands that play contests, and what they share."""
