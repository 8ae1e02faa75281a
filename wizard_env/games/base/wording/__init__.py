"""The base game in words: its moves in brief, its guide for a table, and its rules."""
