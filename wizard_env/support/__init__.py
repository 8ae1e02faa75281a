"""Plumbing that all four packages share. Nothing here knows the game, and none of it is public."""
