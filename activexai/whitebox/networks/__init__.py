"""Networks and linear models: one layer graph, its readers, its bounds and its prover."""
