"""Generated models, proved through the public API and checked against their own `predict` or `forward`."""
