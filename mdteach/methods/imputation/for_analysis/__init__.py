"""The imputations of `md.mi`, which are made to suit one analysis."""
