"""Weighted-KL programs and the two backends that solve them. Nothing here knows a theorem."""
