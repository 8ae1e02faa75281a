"""The names of cards and actions, and how to read them as people type them."""
