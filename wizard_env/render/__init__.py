"""Views and games for people: as text, as narration and as pictures."""
