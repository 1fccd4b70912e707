"""All HTTP: starting engines, loading them and reading their statistics."""
