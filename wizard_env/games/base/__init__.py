"""Wizard as printed, with its rule options. Begin with `game.py`, `tricks.py` and `scoring.py`."""
