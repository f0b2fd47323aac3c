"""Each readable model as CNF, for export and for certificates."""
