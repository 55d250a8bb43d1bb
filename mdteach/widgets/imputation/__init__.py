"""Module 4: multiple imputation."""
