"""Gathering experience: the opponents, the rewards, and the decisions that the learner made."""
