"""Exact best responses and NashConv, for rounds whose whole game tree can be walked.

`nash_conv` refuses a tree that is too large, and puts the steps together. `walk` visits the nodes
in batches, and gets the agent's probabilities through `asking`.
"""
