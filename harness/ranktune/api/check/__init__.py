"""`check`: the engine's scores against the reference, and the cause of each difference."""
