"""The quantities of the paper, each stated as a program and solved with a certificate."""
