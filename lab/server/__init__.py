"""Checking a game server, by playing two clients on it."""
