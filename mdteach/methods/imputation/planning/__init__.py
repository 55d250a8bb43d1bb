"""Decide what is imputed, from what, and in which order."""
