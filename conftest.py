import os

os.environ["TQDM_DISABLE"] = "1"  # on a busy machine, a line of progress would differ from the stored output


def pytest_collectstart(collector):
    """A warning from a dependency is no reason for a lesson to fail."""
    if hasattr(collector, "skip_compare"):  # nbval's
        collector.skip_compare += ("stderr",)
