"""Window, text, widgets, keys and sound. Knows no game."""
