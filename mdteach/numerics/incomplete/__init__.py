"""Estimate a joint distribution from rows that have missing values."""
