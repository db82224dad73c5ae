"""Hadi: a Tron-like game for 2 to 16 snakes, with its own binary protocol."""
