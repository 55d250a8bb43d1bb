"""Module 3: maximum likelihood."""
