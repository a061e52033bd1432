"""One file for each explorer: its settings, its panels and its readout."""
