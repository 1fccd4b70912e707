"""Term statistics, and the embedded inverted index that also supplies them."""
