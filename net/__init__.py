"""The selector loop, timers, buffered connections and the traffic log. Knows no game."""
