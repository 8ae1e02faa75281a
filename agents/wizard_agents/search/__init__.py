"""Search by determinization: actions are tried in sampled deals of the hidden cards."""
