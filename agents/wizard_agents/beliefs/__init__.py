"""Beliefs about where the hidden cards are, and worlds that are drawn from them."""
