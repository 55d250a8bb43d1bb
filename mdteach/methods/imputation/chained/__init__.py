"""Run the chains, and find the curves and products that their models need."""
