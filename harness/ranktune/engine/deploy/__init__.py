"""Changing a user's index on their word: what it takes, the steps, and the way back."""
