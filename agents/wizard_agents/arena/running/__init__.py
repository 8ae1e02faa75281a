"""Playing the games of a contest: its schedule, its chunks, and the workers that play them."""
