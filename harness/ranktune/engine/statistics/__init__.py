"""Reading an engine's postings and statistics exactly, with searches alone."""
