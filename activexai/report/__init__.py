"""Pictures and pages of results. matplotlib is imported only when one is drawn."""
