"""The tank game beyond its five top-level files: rooms, maps, bots, sessions and screens."""
