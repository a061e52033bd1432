"""The error probabilities of one experiment at finite n: exact, sampled, and by a saddlepoint formula."""
