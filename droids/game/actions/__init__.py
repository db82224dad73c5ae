"""What droids can do. Importing a module here enters its actions in `job.ACTIONS`."""

from droids.game.actions import fighting, handling, talking, teleporting, walking

__all__ = ["fighting", "handling", "talking", "teleporting", "walking"]
