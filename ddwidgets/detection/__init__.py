"""The fusion centre's tests on data, and their error probabilities at finite n."""
