"""Benchmarks, run by `make bench`. Linux only, and on loopback only."""
