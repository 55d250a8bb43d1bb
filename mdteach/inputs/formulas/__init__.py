"""From a formula to a design matrix."""
