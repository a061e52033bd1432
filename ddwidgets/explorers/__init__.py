"""One file for each explorer, which says which controls and panels it has."""
