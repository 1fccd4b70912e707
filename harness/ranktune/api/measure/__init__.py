"""`eval`, `compare`, `gate`, `qrels pool` and the assertions of the pytest plugin."""
