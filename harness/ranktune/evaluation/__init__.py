"""Measures, significance, comparison and the gate."""
