"""What explorers share: a state with no widget in it, and the parts that show it."""
