"""Results as tables of text, and how they reach the terminal."""
