"""Similarities, the scoring tree, query DSL to tree, and the reference scorer."""
