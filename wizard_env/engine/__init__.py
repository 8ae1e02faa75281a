"""What every game shares: the trick-taking loop, state, deals, observations and random numbers."""
