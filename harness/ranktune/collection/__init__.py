"""Corpora, queries, judgments and runs: one module per format."""
