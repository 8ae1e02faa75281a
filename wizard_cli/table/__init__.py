"""A table for people, in the terminal and in the browser. It holds no rules of its own."""
