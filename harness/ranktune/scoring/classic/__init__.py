"""The textbook models, and the ways of rewriting a query, as plans over the scoring tree."""
