"""Tokenisers, stop lists, stemmers, and their engine settings."""
