"""Tree ensembles: readers, the cells of each variable, and the prover."""
