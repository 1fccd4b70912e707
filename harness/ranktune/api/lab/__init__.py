"""`lab`: what its page asks of the scorer."""
