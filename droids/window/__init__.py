"""The window: the plan, the inspector and the prompt."""
