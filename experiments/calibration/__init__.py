"""How often a "tested" answer is wrong, on models whose short answer errs a little more than is allowed."""
