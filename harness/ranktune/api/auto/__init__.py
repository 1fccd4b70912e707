"""`tune --auto`: the search over structures."""
