"""Each question, from an `Inquiry` to a result: which algorithm answers it, and what the result says."""
