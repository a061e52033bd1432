"""Which design is best: proportions, quantizers, and searches for counterexamples."""
