"""The game for people: each game's guide, and views and records as text and as pictures."""
