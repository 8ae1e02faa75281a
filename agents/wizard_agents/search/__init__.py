"""Thinking ahead: trying actions on deals that a seat cannot tell from the real one."""
