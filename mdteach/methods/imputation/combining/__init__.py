"""Analyse each imputation, and pool the analyses."""
