"""Determinization: drawing deals that fit all that one seat has seen, for search to play on."""
