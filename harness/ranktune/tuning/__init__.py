"""The parameter space, the sweep kernel and the selection rule."""
