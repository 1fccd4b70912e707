"""Similarities that reach ranktune by entry point, just as another package's do."""
