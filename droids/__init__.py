"""Net Droîds: a game in which players program droids to dig, guard and raid fortresses."""
