"""The droid language: its words, its compiler, and a machine that can stop anywhere."""
