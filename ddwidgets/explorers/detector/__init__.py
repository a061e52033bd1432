"""DetectorExplorer, with all that only it uses."""
