"""Learning from calls alone: relevant variables, fitting, distinguishing examples and the test."""
