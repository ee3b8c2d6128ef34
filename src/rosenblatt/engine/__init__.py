"""Compiled loops, training state and the epoch driver."""
