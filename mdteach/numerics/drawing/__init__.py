"""Random draws: of parameters, categories, donors and resamples."""
