"""Regressions of outcomes that are correlated within a subject or a cluster."""
