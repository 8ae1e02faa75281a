"""Wizard Extreme: players predict the colours of their tricks."""
