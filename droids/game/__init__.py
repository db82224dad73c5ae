"""The fortress simulation. Deterministic, free of I/O, and all of its state plain data."""
