"""Plots as plain data: computed once, then drawn live by bqplot or on paper by matplotlib."""
