"""`tune`: measuring settings, choosing one, and confirming it."""
