"""Why and why not, written once against the checker interface."""
