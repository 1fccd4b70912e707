"""The compiled sweep: many settings at once, with the arithmetic of the reference scorer."""
