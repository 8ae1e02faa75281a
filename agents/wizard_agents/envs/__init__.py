"""Agents inside Gymnasium and PettingZoo environments."""
