"""Checking a client, by being its server."""
