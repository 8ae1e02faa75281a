"""What every game shares: the trick-taking loop, its state, deals, layouts and random numbers."""
