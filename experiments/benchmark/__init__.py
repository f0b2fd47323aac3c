"""Every question, through the API and the command, beside the peers."""
