"""Keeps specs such as `benchmarks/styles.py:Counter` working. The built-in name is `counter`."""

from wizard_agents.bots.simple import Counter, Hoarder, Sharer

__all__ = ["Counter", "Hoarder", "Sharer"]
