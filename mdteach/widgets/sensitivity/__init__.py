"""Module 6: sensitivity analysis."""
