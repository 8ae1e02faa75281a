"""Findings, tables and figures, for the terminal and for pages. Only pages load matplotlib."""
