"""Exact best responses and NashConv, for rounds whose whole game tree can be walked.

`nash_conv` puts the steps together. `size` refuses a tree that is too large. `walk` visits its
nodes in batches, gets the agent's probabilities through `asking`, and fills in a
`sequence_form`, from which the best responses follow without another look at the tree.
"""
