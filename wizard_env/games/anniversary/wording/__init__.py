"""The special cards in words: their moves in brief, their guide for a table, and their rules."""
