"""Measuring the games of a contest: every table and interval is derived from its rows."""
