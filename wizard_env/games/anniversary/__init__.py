"""The 20-, 25- and 30-year editions: the base game with special cards."""
