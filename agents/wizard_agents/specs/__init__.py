"""From a spec to an agent: the built-in ones, trained ones, and users' own code."""
