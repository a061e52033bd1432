"""FiniteSampleExplorer, with all that only it uses."""
