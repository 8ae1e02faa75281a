"""Card counting for each game, shared by the bots and the feature encoders."""
