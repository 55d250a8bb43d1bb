"""The likelihoods of regressions on independent rows, and how they are maximised."""
