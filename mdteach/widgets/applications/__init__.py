"""Module 8: applications."""
