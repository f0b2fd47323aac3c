"""One script for each published table. Run them from the repository root, as `python -m experiments.NAME`."""
