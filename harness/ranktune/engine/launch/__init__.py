"""Engines that ranktune starts itself: in a container, or from a download."""
