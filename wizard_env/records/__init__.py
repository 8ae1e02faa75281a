"""Games as values, as JSON lines and as arrays."""
