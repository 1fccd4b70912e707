"""`tune --auto`: which structures to try, and how to choose among them."""
