"""Module 5: weighting."""
