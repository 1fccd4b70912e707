"""A collection, an index and a way of ranking, opened together for every command."""
